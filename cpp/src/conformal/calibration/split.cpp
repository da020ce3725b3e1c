// From thresholds to intervals.
#include "leaveout/conformal/split.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/sorted_scores.hpp"
#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"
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

// One question needs no sorted scores, so this selects each quantile and builds no Calibration.
Matrix split_intervals(VectorView scores, VectorView predictions, const IntervalRequest& request) {
  for (Index i = 0; i < std::ssize(scores); ++i) {
    core::require(scores[i] >= 0, "scores holds ", scores[i], " at row ", i,
                  "; pass absolute residuals");
  }
  core::require(request.side == Side::both,
                "absolute residuals cannot give one side; use SplitCalibration");
  const Index n_test = std::ssize(predictions);
  const auto strata = group_strata(request, std::ssize(scores), n_test);
  Matrix radii(n_test, std::ssize(request.confidence_levels), kInfinity);
  for (const Stratum& stratum : strata) {
    const Vector own_scores = core::gather<double>(scores, stratum.scored);
    for (Index k = 0; k < radii.cols(); ++k) {
      const double radius =
          with_tie_slack(conformal_quantile(own_scores, request.confidence_levels[k]));
      for (const Index j : stratum.test)
        radii(j, k) = radius * scale_at(request.test_noise_scales, j);
    }
  }
  return intervals_around(predictions, radii);
}

}  // namespace leaveout::conformal
