// The dual form for test rows that are too few to fill a panel, taken one at a time. The top of
// dual.cpp has the formulas.
//
// The training rows fill the lanes instead, which gives the same kernel values since the kernel is
// symmetric. And the cross-leverages with all training rows are diag(σ)·Wᵀz, so the one pass over
// the whitener that finds z also finds them, and no direction is needed. That pass sums in another
// order than a panel's, so the last digits of an interval differ, by less than its slack.
#pragma once

#include <vector>

#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

inline bool takes_rows_alone(const RidgeFit& fit, Index n_test) { return fit.dual && n_test <= 4; }

// As RidgeForm::predict does, bit for bit. The row is scaled, and the fit may be a predictor.
double predict_lone_row(const RidgeFit& fit, VectorView row);

// Reads the fit that it was made for, which must outlive it.
class LoneRowForm {
 public:
  struct Projection {
    double prediction;
    double leverage;
  };

  explicit LoneRowForm(const RidgeFit& fit);

  // As RidgeForm::project does. Also writes the cross-leverage with each training row.
  Projection project(VectorView row, std::span<double> cross_leverages,
                     const Execution& execution) const;

 private:
  const RidgeFit& fit_;
  // Those of each panel of training rows, for the kernel's additive part.
  std::vector<Matrix> ramps_;
  // w = W·𝟙, Wᵀw and ‖w‖², if there is an intercept.
  Vector ones_;
  Vector ones_back_;
  double ones_norm_ = 1;
};

}  // namespace leaveout::conformal
