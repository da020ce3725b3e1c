// An outlier's p-value is the rank of its score in the upper tail of the clean rows' scores.
#include "core/checks.hpp"
#include "leaveout/conformal/outliers.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal {

Vector outlier_p_values(VectorView clean_scores, VectorView test_scores, double epsilon,
                        const Execution& execution) {
  core::require_no_nan("clean_scores", clean_scores);
  CalibrationScores clean;
  clean.scores.assign(clean_scores.begin(), clean_scores.end());
  return Calibration(std::move(clean))
      .p_values(test_scores, Tail::upper, {}, {.epsilon = epsilon}, execution);
}

Guarantee outlier_guarantee() {
  return {GuaranteeKind::finite_sample,
          "an inlier's p-value is at most t with probability at most t, and the share of inliers "
          "among the selected rows is at most the level, both on average over the clean and test "
          "rows; nothing is proven about how many outliers are found",
          {"the clean rows and the inliers are independent draws from one distribution, and "
           "independent of the outliers",
           "the level was fixed beforehand"}};
}

}  // namespace leaveout::conformal
