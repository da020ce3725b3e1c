// The finite set of features in which a linear or landmark model is linear: the intercept's 1, the
// columns if the kernel has a linear part, and the kernel's values at the landmarks.
//
// Landmarks are fixed rows. A function Σ a_l·K(x, landmark_l) has the squared norm aᵀKa, where K is
// the kernel matrix of the landmarks, so that matrix is the penalty on their coefficients. This is
// the Nyström approximation.
#pragma once

#include "conformal/features/kernel_values.hpp"

namespace leaveout::conformal {

class Features {
 public:
  // The kernel must outlive this.
  Features(const Kernel& kernel, bool fit_intercept, Index cols);

  Index size() const { return intercept_ + linear_ + kernel_->landmarks.rows(); }

  // out (size × kPanel) = the features of at most kPanel scaled rows.
  void fill_panel(MatrixView rows, double* out) const;

  // A lower triangular R such that R·Rᵀ is the penalty matrix at alpha = 1, except that the
  // intercept's entry is 1 and not 0. R⁻¹ maps these features to ones with a plain ridge penalty.
  Matrix penalty_root(const Execution& execution) const;

 private:
  const Kernel* kernel_;
  Index intercept_;
  Index linear_;
  KernelValues landmarks_;
};

}  // namespace leaveout::conformal
