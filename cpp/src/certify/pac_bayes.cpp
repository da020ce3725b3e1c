// The PAC-Bayes bound on the error of a weighted vote, as leaveout/certify/learned_vote.hpp states
// it.
//
// A committee is N voters drawn at random by their weights, and it fails on a row if at most k of
// them are right. If the row's support, the weight on its true label, is p, that has the binomial
// probability F(k; N, p). Where the whole vote errs, p is at most ½, so the committee fails with
// probability at least F(k; N, ½), called `at_tie` here. The vote's error is thus at most the
// committee's failure rate divided by at_tie, and the PAC-Bayes theorem bounds that rate.
//
// A larger committee imitates the vote better, but pays N times the divergence of the weights. So a
// fixed grid of (N, k) is tried, with the failure probability shared equally among its points.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "certify/vote_bounds.hpp"
#include "core/checks.hpp"
#include "core/tails.hpp"

namespace leaveout::certify {
namespace {

constexpr Index kLargestCommittee = 987;
// Covers rounding, and the far tails that are left out of each binomial law.
constexpr double kRounding = 1e-12;

// Fibonacci sizes, from the largest down. (1, 0) and (2, 0) are the first-order and tandem bounds.
std::vector<Committee> make_grid() {
  std::vector<Committee> grid;
  for (Index size = kLargestCommittee, next = 610; next > 0;
       size = std::exchange(next, size - next)) {
    for (const Index percent : {30, 40, 50, 52, 54, 56, 58, 60, 65, 70}) {
      const Index most_right = size * percent / 100;
      if (percent == 30 || grid.back().most_right != most_right) grid.push_back({size, most_right});
    }
  }
  return grid;
}

// The law of the number of right voters in a committee of kLargest, mixed over rows.
class RightVoters {
 public:
  RightVoters() {
    for (Index j = 0; j < kLargestCommittee; ++j) {
      rise_[j] = static_cast<double>(kLargestCommittee - j) / static_cast<double>(j + 1);
    }
  }

  // Adds `share` times the Binomial(kLargestCommittee, p) law. Its terms are built outwards from
  // the mode, by the ratios of neighbours, until they are negligible.
  void add(double p, double share) {
    const Index mode = std::min(kLargestCommittee, static_cast<Index>((kLargestCommittee + 1) * p));
    const double odds = p / (1 - p);
    const double inverse_odds = (1 - p) / p;
    Index low = mode;
    Index high = mode;
    double total = terms_[mode] = 1;
    for (double term = 1; high < kLargestCommittee && term > 1e-17; ++high) {
      total += terms_[high + 1] = term *= rise_[high] * odds;
    }
    for (double term = 1; low > 0 && term > 1e-17; --low) {
      total += terms_[low - 1] = term *= rise_[kLargestCommittee - low] * inverse_odds;
    }
    const double factor = share / total;
    for (Index j = low; j <= high; ++j) law_[j] += factor * terms_[j];
  }

  // The mean of F(k; N, p) over the rows, for each committee of the grid, whose sizes must not
  // rise. Removing a random member from a committee of N leaves one of N − 1, so the law for each
  // smaller size follows from the one before, and no row is visited again.
  Vector distribution_on(const std::vector<Committee>& grid) const {
    std::array law = law_;
    Vector values;
    int size = kLargestCommittee;
    for (const Committee& committee : grid) {
      for (; size > committee.size; --size) {
        const double each = 1.0 / size;
        for (int j = 0; j < size; ++j) law[j] = ((size - j) * law[j] + (j + 1) * law[j + 1]) * each;
      }
      values.push_back(std::accumulate(law.begin(), law.begin() + committee.most_right + 1, 0.0));
    }
    return values;
  }

 private:
  std::array<double, kLargestCommittee + 1> rise_{};
  std::array<double, kLargestCommittee + 1> terms_{};
  std::array<double, kLargestCommittee + 1> law_{};
};

// Each committee's failure rate on every step-th row. Supports are rounded down to multiples of
// 2⁻¹⁶, which can only raise F, and limits the number of binomial laws however many rows there are.
Vector committee_losses(VectorView support, Index step, const std::vector<Committee>& grid) {
  constexpr Index kLevels = 1 << 16;
  std::vector<Index> counts(kLevels + 1);
  double rows = 0;
  for (Index i = 0; i < std::ssize(support); i += step, ++rows) {
    ++counts[static_cast<Index>((support[i] + 1e-15) * kLevels)];
  }
  RightVoters law;
  for (Index level = 0; level <= kLevels; ++level) {
    if (counts[level] > 0) law.add(static_cast<double>(level) / kLevels, counts[level] / rows);
  }
  return law.distribution_on(grid);
}

struct CommitteeGrid {
  std::vector<Committee> points = make_grid();
  Vector at_tie = committee_losses(std::array{0.5}, 1, points);
};

struct Best {
  Committee committee = {1, 0};
  double loss = 0;
  double bound = std::numeric_limits<double>::infinity();
};

Best minimise(const CommitteeGrid& grid, const Vector& losses, double divergence,
              const Spacing& spacing, double delta) {
  Best best{.loss = losses.back() / grid.at_tie.back()};
  if (delta <= 0) return best;
  const auto rows = static_cast<double>(spacing.rows);
  const double confidence = std::log(2 * std::sqrt(rows) * std::ssize(losses) / delta);
  for (Index g = std::ssize(losses) - 1; g >= 0; --g) {
    const double at_tie = grid.at_tie[g] - kRounding;
    if (at_tie <= 0 || losses[g] >= best.bound * at_tie) continue;
    const double limit = (grid.points[g].size * divergence + confidence) / rows;
    const double bound = core::kl_upper(losses[g] + kRounding, limit) / at_tie;
    if (bound < best.bound) best = {grid.points[g], losses[g] / at_tie, bound};
  }
  if (spacing.rows == 1) best.bound = std::max(best.bound, 1.0);
  return best;
}

}  // namespace

void bound_by_pac_bayes(const VoteProblem& problem, Budget& budget, VoteCertificate& result) {
  static const CommitteeGrid grid;
  const Index n = result.n_samples;
  const double delta = budget.left();
  const std::optional<Index> given = problem.options.block_length;
  const Spacing spacing =
      given ? space_by(*given, n, problem.beta) : choose_spacing(n, problem.beta, delta);
  budget.spend("mixing", spacing.cost);
  const Best best = minimise(grid, committee_losses(problem.support, spacing.step, grid.points),
                             result.divergence, spacing, budget.left());
  result.block_length = spacing.step;
  result.effective_size = static_cast<double>(spacing.rows);
  result.committee = best.committee;
  result.terms = {{"committee_loss", best.loss}, {"complexity", best.bound - best.loss}};
  if (best.bound < 1 || budget.left() == 0) return;

  // The bound is vacuous. The rest finds out why, and how many rows would be enough.
  const Vector losses = committee_losses(problem.support, 1, grid.points);
  const auto projected = [&](const Spacing& spaced) {
    return minimise(grid, losses, result.divergence, spaced, delta - spaced.cost).bound;
  };
  if (projected({.rows = kMostRows}) >= 1) {
    result.reason = "the vote is wrong or tied on too many rows for any number of them to help";
    return;
  }
  result.reason = spacing.rows == 1 && n > 1 && !given
                      ? one_row_reason(n)
                      : core::join("the stream is too short for this class: its ", n,
                                   " rows have an effective size of ", spacing.rows);
  const MixingCurve rough_beta = interpolated_curve(problem.beta);
  result.rows_needed = rows_needed(
      n, [&](Index rows) { return projected(choose_spacing(rows, rough_beta, delta)); });
}

}  // namespace leaveout::certify
