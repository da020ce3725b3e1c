// The scores of a ridge fit's own training rows.
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/form.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {

Vector training_scores(const RidgeFit& fit) {
  core::require(fit.residuals.size() == fit.residual_variances.size(),
                "the ridge model is damaged: its arrays disagree in size; fit it again");
  Vector scores(fit.residuals.size());
  for (Index i = 0; i < std::ssize(scores); ++i) {
    const double variance = fit.residual_variances[i];
    scores[i] = variance >= kLeastVariance ? fit.residuals[i] * (1 / std::sqrt(variance))
                                           : std::copysign(kInfinity, fit.residuals[i]);
  }
  return scores;
}

}  // namespace leaveout::conformal
