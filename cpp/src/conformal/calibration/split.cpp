// From thresholds to intervals.
#include "leaveout/conformal/split.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal {

Matrix intervals_around(VectorView predictions, MatrixView radii) {
  core::require_finite("predictions", predictions);
  core::require_shape("radii", radii);
  core::require_same_rows("radii", radii.rows, "predictions", std::ssize(predictions));
  const Index levels = radii.cols;
  Matrix intervals = Matrix::uninitialized(radii.rows, 2 * levels);
  for (Index j = 0; j < radii.rows; ++j) {
    for (Index k = 0; k < levels; ++k) {
      core::require(!std::isnan(radii(j, k)), "radii holds NaN at row ", j,
                    "; give a number, or infinity");
      const double radius = std::max(radii(j, k), 0.0);
      intervals(j, k) = predictions[j] - radius;
      intervals(j, levels + k) = predictions[j] + radius;
    }
  }
  return intervals;
}

Matrix split_intervals(VectorView scores, VectorView predictions, const IntervalRequest& request) {
  for (Index i = 0; i < std::ssize(scores); ++i) {
    core::require(scores[i] >= 0, "scores holds ", scores[i], " at row ", i,
                  "; pass absolute residuals");
  }
  const Index n_test = std::ssize(predictions);
  require_noise_scales("test_noise_scales", request.test_noise_scales, n_test);
  CalibrationScores sizes{.is_signed = false};
  sizes.scores.assign(scores.begin(), scores.end());
  sizes.strata.assign(request.training_strata.begin(), request.training_strata.end());
  const Calibration calibration(std::move(sizes));
  Matrix radii = calibration.thresholds(request.confidence_levels, Tail::both, n_test,
                                        {.strata = request.test_strata});
  for (Index j = 0; j < n_test; ++j) {
    for (double& radius : radii.row(j)) radius *= scale_at(request.test_noise_scales, j);
  }
  return intervals_around(predictions, radii);
}

}  // namespace leaveout::conformal
