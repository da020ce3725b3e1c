// MLSA over listed candidates under 0-1 loss.
//
// A first pass over the votes counts each candidate's errors, which sorts the candidates into
// shells (ballot.hpp). A second pass counts each row's votes by shell and label (vote_counter.hpp),
// and elects its label from those counts. Votes are read in their own integer type, without a copy.
#include <limits>
#include <utility>

#include "core/parallel.hpp"
#include "levelset/ballot.hpp"
#include "levelset/summary.hpp"
#include "levelset/vote_counter.hpp"

namespace leaveout::levelset {
namespace {

using ClassCodes = std::span<const std::int64_t>;

// Few enough for a byte to count a task's matches.
constexpr Index kTaskRows = 248;

// One worker's pass over the matrix: the range of the votes and each candidate's right answers.
template <class Vote>
struct Scan {
  std::array<Vote, 2> range = {std::numeric_limits<Vote>::max(), std::numeric_limits<Vote>::min()};
  std::vector<Index> matches;

  void add(View<const Vote> votes, ClassCodes y) {
    const kernels::LabelLoops<Vote>& loops = kernels::labels();
    std::vector<std::uint8_t> recent(votes.cols);
    std::array<Vote, 2> seen = range;
    for (Index i = 0; i < votes.rows; ++i) {
      const bool possible = !y.empty() && std::in_range<Vote>(y[i]);
      loops.match(votes.row(i).data(), votes.cols, possible ? static_cast<Vote>(y[i]) : Vote{},
                  possible, recent.data(), seen.data());
    }
    range = seen;
    matches.resize(votes.cols);
    for (Index h = 0; h < votes.cols; ++h) matches[h] += recent[h];
  }
};

// The span of the votes, and each candidate's errors against `y` if that is not empty.
template <class Vote>
std::pair<LabelSpan, Vector> scan(View<const Vote> votes, ClassCodes y,
                                  const Execution& execution) {
  std::vector<Scan<Vote>> scans(core::worker_count(execution));
  core::parallel_blocks(execution, votes.rows, kTaskRows, [&](Index begin, Index end, int worker) {
    scans[worker].add(votes.middle_rows(begin, end - begin),
                      y.empty() ? y : y.subspan(begin, end - begin));
  });
  Vector totals(votes.cols, votes.rows);
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::min();
  for (const Scan<Vote>& part : scans) {
    least = std::min<std::int64_t>(least, part.range[0]);
    greatest = std::max<std::int64_t>(greatest, part.range[1]);
    for (Index h = 0; h < std::ssize(part.matches); ++h) totals[h] -= part.matches[h];
  }
  const auto width = static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least);
  core::require<SizeLimitExceeded>(width < kMostLabels, "the votes run from ", least, " to ",
                                   greatest, ", above the limit of ", kMostLabels,
                                   " labels; number the labels from 0");
  return {LabelSpan{least, static_cast<Index>(width) + 1}, std::move(totals)};
}

// Leaves each row out if `y` is given, and then adds to the losses of each tolerance.
template <class Vote>
std::vector<std::int64_t> elect_rows(View<const Vote> votes, ClassCodes y, LabelSpan span,
                                     const LevelSets& sets, std::span<const Index> shells,
                                     Vector& tolerance_losses, const Execution& execution) {
  const int workers = core::worker_count(execution);
  std::vector<VoteCounter<Vote>> counters(workers, VoteCounter<Vote>(votes, sets, span));
  std::vector<Ballot> ballots(workers, Ballot(shells));
  std::vector<std::int64_t> winners(votes.rows);
  const auto elect_block = [&](Index begin, Index end, int worker) {
    counters[worker].count(begin, end, [&](Index i, View<const Index> counts, ClassCodes labels) {
      if (y.empty()) {
        winners[i] = labels[ballots[worker].elect(counts)];
        return;
      }
      const auto found = std::ranges::find(labels, y[i]);
      const Index own = found == labels.end() ? -1 : found - labels.begin();
      winners[i] = labels[ballots[worker].elect_without(counts, own)];
    });
  };
  core::parallel_blocks(execution, votes.rows, 64, elect_block, "voting");
  for (const Ballot& ballot : ballots) ballot.add_errors_to(tolerance_losses);
  return winners;
}

template <class Vote>
MlsaResult<std::int64_t> fit(View<const Vote> votes, ClassCodes y, const Tolerances& tolerances,
                             const Execution& execution) {
  core::require_shape("predictions", votes);
  require_candidates(votes.rows, votes.cols);
  core::require_same_rows("predictions", votes.rows, "y", std::ssize(y));
  const Grid grid(tolerances, votes.cols, kVoteLength);
  auto [span, totals] = scan(votes, y, execution);

  const Shells shells(grid.units(), votes.rows);
  LevelSets sets = level_sets(totals, Vector{static_cast<double>(shells.largest_excess())});
  Evidence evidence{.rows = votes.rows, .candidates = votes.cols, .by_vote = true};
  sets.sizes.assign(shells.size(), 0);
  for (const Index h : sets.members) {
    ++sets.sizes[shells.of_excess[static_cast<Index>(totals[h] - totals[sets.members[0]])]];
    evidence.levels.push_back({totals[h], 1});
  }
  for (Index s = 1; s < shells.size(); ++s) sets.sizes[s] += sets.sizes[s - 1];

  MlsaResult<std::int64_t> result;
  result.loo_predictions =
      elect_rows(votes, y, span, sets, shells.of_tolerance, evidence.tolerance_losses, execution);
  for (Index i = 0; i < votes.rows; ++i) evidence.loo_loss += result.loo_predictions[i] != y[i];
  static_cast<Summary&>(result) = summarise(grid, evidence);
  sets.sizes = result.mixed_level_sizes = result.level_sizes;
  sets.members.resize(sets.sizes.back());
  result.model = {Loss::zero_one, votes.cols, std::move(sets)};
  for (double& total : totals) total /= votes.rows;
  result.candidate_errors = std::move(totals);
  return result;
}

}  // namespace

MlsaResult<std::int64_t> mlsa_votes(const Votes& votes, ClassCodes y, const Tolerances& tolerances,
                                    const Execution& execution) {
  return std::visit([&](auto view) { return fit(view, y, tolerances, execution); }, votes);
}

std::vector<std::int64_t> predict_votes(const Ensemble& ensemble, const Votes& votes,
                                        const Execution& execution) {
  core::require(ensemble.loss == Loss::zero_one, "this ensemble does not vote; call predict");
  std::vector<Index> shells(ensemble.sets.sizes.size());
  for (Index k = 0; k < std::ssize(shells); ++k) shells[k] = k;
  const auto elect = [&](auto view) {
    core::require_shape("predictions", view);
    require_valid(ensemble, view.cols);
    if (view.rows == 0) return std::vector<std::int64_t>();
    Vector unused;
    const LabelSpan span = scan(view, {}, execution).first;
    return elect_rows(view, {}, span, ensemble.sets, shells, unused, execution);
  };
  return std::visit(elect, votes);
}

}  // namespace leaveout::levelset
