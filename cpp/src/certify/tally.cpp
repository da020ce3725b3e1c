// Reads the table of votes for what every bound needs: each row's support (the weight on its true
// label), the vote's error, and the entropy of the weights. Identical columns count as one voter,
// since splitting a voter's weight among copies would raise the entropy and wrongly lower the
// bound.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "certify/ballots.hpp"
#include "core/parallel.hpp"

namespace leaveout::certify {
namespace {

// Sums of weights that differ by rounding alone are a tie.
constexpr double kTie = 1e-12;

// Whether some other label has at least as much weight as the true one.
template <class Label>
bool outvoted(std::span<const Label> votes, Label label, double support, VectorView weights) {
  if (support > 0.5 + kTie) return false;
  const Index size = std::ssize(votes);
  // With two classes there is only one other label, so it is tried before all are added up.
  const auto rival = std::ranges::find_if(votes, [&](Label vote) { return vote != label; });
  if (Ballots<Label>::loops().weigh(votes.data(), *rival, weights.data(), size) >= support - kTie) {
    return true;
  }
  std::map<Label, double> totals;
  for (Index j = 0; j < size; ++j) {
    if (votes[j] == label) continue;
    double& total = totals[votes[j]];
    total += weights[j];
    if (total >= support - kTie) return true;
  }
  return false;
}

// For each column, the first column that is identical to it. All start in one group, and a group
// splits whenever a row tells its members apart. `copies` lists the columns that are not first in
// their group, and the search ends early once there are none.
template <class Label>
std::vector<Index> first_copies(View<const Label> votes, const Execution& execution) {
  std::vector<Index> first(votes.cols);
  std::vector<Index> copies(votes.cols - 1);
  std::iota(copies.begin(), copies.end(), 1);
  std::map<std::pair<Index, Label>, Index> splits;
  for (Index i = 0, work = 0; i < votes.rows && !copies.empty(); ++i) {
    const std::span<const Label> row = votes.row(i);
    for (const Index j : copies) {
      if (row[j] == row[first[j]]) continue;
      first[j] = splits.try_emplace({first[j], row[j]}, j).first->second;
    }
    if (!splits.empty()) std::erase_if(copies, [&](Index j) { return first[j] == j; });
    splits.clear();
    work += std::ssize(copies);
    if (work < 1'000'000) continue;
    work = 0;
    core::checkpoint(execution);
  }
  return first;
}

}  // namespace

template <class Label>
Tally tally(const Ballots<Label>& ballots, VectorView weights, const Execution& execution) {
  const View<const Label> votes = ballots.votes;
  Tally result{.support = Vector(votes.rows), .errors = Vector(votes.rows)};
  const auto weigh = Ballots<Label>::loops().weigh;
  const auto count_block = [&](Index begin, Index end, int) {
    for (Index i = begin; i < end; ++i) {
      const Label label = ballots.labels[i];
      result.support[i] = std::min(1.0, weigh(&votes(i, 0), label, weights.data(), votes.cols));
      result.errors[i] = outvoted(votes.row(i), label, result.support[i], weights) ? 1 : 0;
    }
  };
  core::parallel_blocks(execution, votes.rows, 1 + 500'000 / (votes.cols + 16), count_block,
                        "margins");
  result.error =
      std::reduce(result.errors.begin(), result.errors.end()) / static_cast<double>(votes.rows);

  const std::vector<Index> first = first_copies(votes, execution);
  Vector merged(votes.cols);
  for (Index j = 0; j < votes.cols; ++j) {
    merged[first[j]] += weights[j];
    result.distinct_voters += first[j] == j ? 1 : 0;
  }
  for (const double weight : merged) {
    if (weight > 0 && weight < 1) result.entropy -= weight * std::log(weight);
  }
  return result;
}

template Tally tally(const Ballots<std::int8_t>&, VectorView, const Execution&);
template Tally tally(const Ballots<std::int32_t>&, VectorView, const Execution&);

}  // namespace leaveout::certify
