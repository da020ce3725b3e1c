#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "certify/tails.hpp"
#include "certify/vote_bounds.hpp"
#include "core/checks.hpp"

namespace leaveout::certify {
namespace {

constexpr Index kLargest = 987;
// Covers rounding, and the far tails that are left out of each binomial law.
constexpr double kRounding = 1e-12;

// Fibonacci sizes, from the largest down. (1, 0) and (2, 0) are the first-order and tandem bounds.
std::vector<Committee> make_grid() {
  std::vector<Committee> grid;
  for (Index size = kLargest, next = 610; next > 0; size = std::exchange(next, size - next)) {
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
    for (Index j = 0; j < kLargest; ++j) {
      rise_[j] = static_cast<double>(kLargest - j) / static_cast<double>(j + 1);
    }
  }

  // Adds a binomial law. Its terms grow from the mode, and fall by the same ratios mirrored.
  void add(double p, double share) {
    const Index mode = std::min(kLargest, static_cast<Index>((kLargest + 1) * p));
    const double odds = p / (1 - p);
    const double inverse_odds = (1 - p) / p;
    Index low = mode;
    Index high = mode;
    double total = terms_[mode] = 1;
    for (double term = 1; high < kLargest && term > 1e-17; ++high) {
      total += terms_[high + 1] = term *= rise_[high] * odds;
    }
    for (double term = 1; low > 0 && term > 1e-17; --low) {
      total += terms_[low - 1] = term *= rise_[kLargest - low] * inverse_odds;
    }
    const double factor = share / total;
    for (Index j = low; j <= high; ++j) law_[j] += factor * terms_[j];
  }

  // The mean of F(k; N, p) at each point. Dismissing a random member turns the law for one size
  // into the law for the next, so no row is visited again.
  Vector distribution_on(const std::vector<Committee>& grid) const {
    std::array law = law_;
    Vector values;
    int size = kLargest;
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
  std::array<double, kLargest + 1> rise_{};
  std::array<double, kLargest + 1> terms_{};
  std::array<double, kLargest + 1> law_{};
};

// Rounding p down to a multiple of 2⁻¹⁶ can only raise F, and bounds the work for any row count.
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

struct Grid {
  std::vector<Committee> points = make_grid();
  Vector at_tie = committee_losses(std::array{0.5}, 1, points);
};

struct Best {
  Committee committee = {1, 0};
  double loss = 0;
  double bound = std::numeric_limits<double>::infinity();
};

Best minimise(const Grid& grid, const Vector& losses, double divergence, const Spacing& spacing,
              double delta) {
  Best best{.loss = losses.back() / grid.at_tie.back()};
  if (delta <= 0) return best;
  const auto rows = static_cast<double>(spacing.rows);
  const double confidence = std::log(2 * std::sqrt(rows) * std::ssize(losses) / delta);
  for (Index g = std::ssize(losses) - 1; g >= 0; --g) {
    const double at_tie = grid.at_tie[g] - kRounding;
    if (at_tie <= 0 || losses[g] >= best.bound * at_tie) continue;
    const double limit = (grid.points[g].size * divergence + confidence) / rows;
    const double bound = kl_upper(losses[g] + kRounding, limit) / at_tie;
    if (bound < best.bound) best = {grid.points[g], losses[g] / at_tie, bound};
  }
  if (spacing.rows == 1) best.bound = std::max(best.bound, 1.0);
  return best;
}

}  // namespace

void bound_by_pac_bayes(const VoteProblem& problem, Budget& budget, VoteCertificate& result) {
  static const Grid grid;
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
  const MixingCurve rough_beta = sketch(problem.beta);
  result.rows_needed = rows_needed(
      n, [&](Index rows) { return projected(choose_spacing(rows, rough_beta, delta)); });
}

}  // namespace leaveout::certify
