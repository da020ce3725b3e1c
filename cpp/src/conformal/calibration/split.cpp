#include "leaveout/conformal/split.hpp"

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {

Matrix split_intervals(VectorView scores, VectorView predictions, const IntervalRequest& request) {
  core::require_finite("predictions", predictions);
  for (Index i = 0; i < std::ssize(scores); ++i) {
    core::require(scores[i] >= 0, "scores holds ", scores[i], " at row ", i,
                  "; pass absolute residuals");
  }
  const Index levels = std::ssize(request.confidence_levels);
  const auto strata = group_strata(request, std::ssize(scores), std::ssize(predictions));
  Matrix intervals = infinite_intervals(request, std::ssize(predictions));
  for (const Stratum& stratum : strata) {
    const Vector own_scores = core::gather<double>(scores, stratum.scored);
    for (Index level = 0; level < levels; ++level) {
      const double radius =
          (1 + 2 * kTieSlack) * conformal_quantile(own_scores, request.confidence_levels[level]);
      for (const Index j : stratum.test) {
        const double half_width = radius * scale_at(request.test_noise_scales, j);
        intervals(j, level) = predictions[j] - half_width;
        intervals(j, levels + level) = predictions[j] + half_width;
      }
    }
  }
  return intervals;
}

}  // namespace leaveout::conformal
