#include "levelset/summary.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "core/statistics.hpp"

namespace leaveout::levelset {
namespace {

// The size and the summed loss of any level set.
class Census {
 public:
  explicit Census(const std::vector<Level>& levels) {
    for (const auto& [loss, count] : levels) {
      excesses_.push_back(loss - levels.front().loss);
      sizes_.push_back(sizes_.back() + count);
      losses_.push_back(losses_.back() + loss * count);
    }
  }
  Index size(double tolerance) const { return sizes_[levels_within(tolerance)]; }
  double loss(double tolerance) const { return losses_[levels_within(tolerance)]; }

 private:
  Index levels_within(double tolerance) const {
    return std::ranges::upper_bound(excesses_, tolerance) - excesses_.begin();
  }

  Vector excesses_;
  std::vector<Index> sizes_ = {0};
  Vector losses_ = {0};
};

Guarantee honest_error(Index rows) {
  Guarantee guarantee;
  guarantee.kind = GuaranteeKind::finite_sample;
  guarantee.statement = core::join(
      "no leave-one-out prediction depends on its own label, so their error is "
      "unbiased for that on a new row given ",
      rows - 1, " labelled rows; it never exceeds the oracle bound");
  guarantee.assumptions = {
      "the rows are exchangeable",
      "the candidates treat these rows and the new one alike, in any use of their features",
      "the candidates and the options were chosen without these rows' labels"};
  return guarantee;
}

double standard_error_from(double variance, Index rows) {
  return rows > 1 ? std::sqrt(variance / (rows - 1)) : std::numeric_limits<double>::infinity();
}

}  // namespace

double standard_error_of_mean(VectorView losses) {
  const double mean = core::mean(losses);
  // The square of a loss may overflow, so deviations are measured against the largest.
  double unit = std::numeric_limits<double>::min();
  for (const double loss : losses) unit = std::max(unit, std::abs(loss - mean));
  double squares = 0;
  for (const double loss : losses) {
    const double deviation = (loss - mean) / unit;
    squares += deviation * deviation;
  }
  return unit * standard_error_from(squares / losses.size(), std::ssize(losses));
}

double median_bound(Vector bounds) {
  std::ranges::sort(bounds);
  const Index half = std::ssize(bounds) / 2;
  double least = std::numeric_limits<double>::infinity();
  double sum = 0;
  for (Index g = 1; g <= std::ssize(bounds); ++g) {
    sum += bounds[g - 1];
    if (g > half) least = std::min(least, sum / (g - half));
  }
  return least;
}

Summary summarise(const Grid& grid, const Evidence& evidence) {
  const Census census(evidence.levels);
  const double least = evidence.levels.front().loss;
  const auto per_row = [&](double total) { return (total + evidence.offset) / evidence.rows; };
  Summary summary{.loo_error = per_row(evidence.loo_loss),
                  .best_error = per_row(least),
                  .n_candidates = evidence.candidates,
                  .tolerances = grid.scaled(evidence.step),
                  .guarantee = honest_error(evidence.rows)};
  summary.loo_standard_error =
      evidence.by_vote
          ? standard_error_from(summary.loo_error * (1 - summary.loo_error), evidence.rows)
          : standard_error_of_mean(evidence.row_losses);
  // Counts of errors are exact, but sums of real losses are rounded. To stay on the safe side, the
  // set in the bound's numerator is widened and the one in its denominator narrowed.
  const double rounding = evidence.by_vote ? 0 : summation_error(evidence.rows);
  Vector bounds;
  for (Index k = 0; k < grid.size(); ++k) {
    const double outer = evidence.greatest_step * grid.units()[k] + evidence.spread;
    const double inner = evidence.least_step * grid.units()[k] - evidence.spread;
    const double slack = evidence.spread > 0 ? rounding * (least + outer) : 0;
    const double fewest = std::max<Index>(1, census.size(inner - slack));
    bounds.push_back((evidence.by_vote ? 2 : 1) * census.loss(outer + slack) / fewest);
    summary.growth.push_back(census.size(outer + slack) / fewest);
    summary.level_sizes.push_back(census.size(summary.tolerances[k]));
    summary.tolerance_errors.push_back(per_row(evidence.tolerance_losses[k]));
  }
  summary.oracle_bound = per_row(median_bound(std::move(bounds)) * (1 + rounding));
  return summary;
}

}  // namespace leaveout::levelset
