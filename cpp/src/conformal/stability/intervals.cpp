// Intervals from a stability bound, by the formula in stable.hpp.
//
// A block is one StabilityBound: test rows that share their training factors. Within a block and a
// stratum, all test rows are ranked among the same lines, so kth_line.hpp solves them together.
// Every interval starts infinite, and stays so if its stratum has too few finite lines.
#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/stability/kth_line.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/reserve.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/stable.hpp"

namespace leaveout::conformal {
namespace {

// The bounds hold for exact predictions. Their rounding matters where y is far larger than its
// noise, so this share of each prediction is added to the bounds.
constexpr double kRounding = 2 * std::numeric_limits<double>::epsilon();

}  // namespace

Vector residuals_of(VectorView y, VectorView predictions) {
  core::require_same_rows("y", std::ssize(y), "X", std::ssize(predictions));
  core::require_finite("y", y);
  Vector residuals(y.size());
  std::ranges::transform(y, predictions, residuals.begin(), std::minus{});
  return residuals;
}

Matrix stable_intervals(VectorView residuals, VectorView predictions,
                        std::span<const StabilityBound> bounds, const IntervalRequest& request,
                        VectorView training_noise_scales, const Execution& execution) {
  const Index n_test = std::ssize(predictions);
  core::require_no_nan("residuals", residuals);
  core::require_finite("predictions", predictions);
  require_noise_scales("training_noise_scales", training_noise_scales, std::ssize(residuals));
  require_bounds(bounds, std::ssize(residuals), n_test);
  const Index levels = std::ssize(request.confidence_levels);
  const auto strata = group_strata(request, std::ssize(residuals), n_test);
  Matrix intervals = infinite_intervals(request, n_test);

  std::vector<Line> lines;
  const auto solve = [&](const Stratum& stratum, const StabilityBound& bound,
                         std::span<LineQuery> queries) {
    for (Index level = 0; level < levels; ++level) {
      core::checkpoint(execution);
      lines.clear();
      double least_scale = kInfinity;
      core::reserve_large(lines, std::ssize(stratum.scored));
      for (const Index i : stratum.scored) {
        const double scale = scale_at(training_noise_scales, i);
        least_scale = std::min(least_scale, scale);
        const Line line{std::abs(residuals[i]) / scale, bound.train[i] / scale, 1};
        // An infinite line ranks above all others, so it need not be kept.
        if (std::isfinite(line.score) && std::isfinite(line.slope)) lines.push_back(line);
      }
      const Index k = conformal_rank(std::ssize(stratum.scored), request.confidence_levels[level]);
      if (k > std::ssize(lines)) continue;
      find_radii(lines, k, queries, execution);
      for (const LineQuery& query : queries) {
        const Index j = bound.rows[query.position];
        const double rounding = kRounding * std::abs(predictions[j]);
        const double radius = query.radius + rounding / least_scale;
        const double own = bound.own[query.position] + rounding;
        const double half_width =
            (1 + 2 * kTieSlack) * (radius * scale_at(request.test_noise_scales, j) + own);
        intervals(j, level) = predictions[j] - half_width;
        intervals(j, levels + level) = predictions[j] + half_width;
      }
    }
  };
  // Each test row's place among `strata`, or their count if its interval stays infinite.
  std::vector<std::uint32_t> places(n_test, strata.size());
  for (std::size_t s = 0; s < strata.size(); ++s) {
    for (const Index j : strata[s].test) places[j] = s;
  }
  for (const StabilityBound& bound : bounds) {
    std::map<std::uint32_t, std::vector<LineQuery>> groups;
    if (strata.size() == 1) core::reserve_large(groups[0], std::ssize(bound.rows));
    for (Index k = 0; k < std::ssize(bound.rows); ++k) {
      const std::uint32_t place = places[bound.rows[k]];
      if (place < strata.size() && std::isfinite(bound.test[k])) {
        groups[place].push_back({bound.test[k], 0, k});
      }
    }
    for (auto& [place, queries] : groups) {
      if (!queries.empty()) solve(strata[place], bound, queries);
    }
  }
  return intervals;
}

}  // namespace leaveout::conformal
