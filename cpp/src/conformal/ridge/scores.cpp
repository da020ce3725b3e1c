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
  // Two loops, so that the first can use vector instructions.
  for (Index i = 0; i < std::ssize(scores); ++i)
    scores[i] = fit.residuals[i] * (1 / std::sqrt(fit.residual_variances[i]));
  for (Index i = 0; i < std::ssize(scores); ++i) {
    if (!(fit.residual_variances[i] >= kLeastVariance))
      scores[i] = std::copysign(kInfinity, fit.residuals[i]);
  }
  return scores;
}

}  // namespace leaveout::conformal
