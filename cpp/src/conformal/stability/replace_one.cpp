// Let τ bound how far the fit moves when test row j joins it, whatever its label. Two refits under
// different labels both lie within τ of the fit without the row, and so within 2τ of each other.
// One refit under a guessed label, with the bound 2τ, therefore gives a stable interval.
//
// A refit whose solver stopped short may lie further than τ from the first fit. Clipping it to that
// range leaves an exact refit as it is, and makes 2τ hold for any other.
#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/stability/refit.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/refitting.hpp"

namespace leaveout::conformal {
namespace {

// `room` is NaN where an infinite factor met 0, which means that there is no bound.
double clip_near(double value, double center, double room) {
  return std::isnan(room) ? value : std::clamp(value, center - room, center + room);
}

IntervalRequest request_for_row(IntervalRequest request, Index row) {
  if (!request.test_strata.empty()) request.test_strata = request.test_strata.subspan(row, 1);
  if (!request.test_noise_scales.empty()) {
    request.test_noise_scales = request.test_noise_scales.subspan(row, 1);
  }
  return request;
}

}  // namespace

Matrix replace_one_intervals(const std::function<Vector(Index test_row, double label)>& refit,
                             VectorView y, VectorView training_predictions, VectorView predictions,
                             std::span<const StabilityBound> half_bounds,
                             const IntervalRequest& request, VectorView training_noise_scales,
                             const Execution& execution) {
  core::require(static_cast<bool>(refit), "refit is empty; pass a function");
  const Index n = std::ssize(y);
  const Index n_test = std::ssize(predictions);
  core::require_finite("y", y);
  core::require_same_rows("training_predictions", std::ssize(training_predictions), "y", n);
  core::require_finite("training_predictions", training_predictions);
  core::require_finite("predictions", predictions);
  require_bounds(half_bounds, n, n_test);
  require_levels(request.confidence_levels);
  require_strata("test_strata", request.test_strata, n_test);
  require_noise_scales("test_noise_scales", request.test_noise_scales, n_test);

  Matrix intervals = infinite_intervals(request, n_test);
  Vector residuals(n);
  Index done = 0;
  for (const StabilityBound& half : half_bounds) {
    StabilityBound doubled{.rows = {0}, .train = half.train};
    for (Index k = 0; k < std::ssize(half.rows); ++k) {
      const Index j = half.rows[k];
      const Vector refitted = refit(j, predictions[j]);
      require_refit(refitted, n);
      for (Index i = 0; i < n; ++i) {
        const double room = half.train[i] * half.test[k];
        residuals[i] = y[i] - clip_near(refitted[i], training_predictions[i], room);
      }
      const double center = clip_near(refitted[n], predictions[j], half.own[k]);
      doubled.test = {2 * half.test[k]};
      doubled.own = {2 * half.own[k]};
      const Matrix ends =
          stable_intervals(residuals, {&center, 1}, {&doubled, 1}, request_for_row(request, j),
                           training_noise_scales, execution);
      std::ranges::copy(ends.row(0), intervals.row(j).begin());
      core::checkpoint(execution, "refitting", ++done, n_test);
    }
  }
  return intervals;
}

}  // namespace leaveout::conformal
