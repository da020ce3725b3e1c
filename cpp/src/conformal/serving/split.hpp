// Split conformal intervals with the absolute residual as the score.
#pragma once

#include "conformal/serving/method.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal::serving {

class Split final : public OneFit {
 public:
  Split(const Record& state, Index n_strata, const Execution& execution);

  Matrix intervals(const Query& query, const Execution& execution) const override;
  // The same, given this method's predictions for the rows.
  Matrix intervals(const Query& query, VectorView predictions, const Execution& execution) const;

 private:
  Calibration scores_;
  double typical_size_;
};

}  // namespace leaveout::conformal::serving
