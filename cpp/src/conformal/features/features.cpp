#include "conformal/features/features.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"

namespace leaveout::conformal {

Features::Features(const Kernel& kernel, bool fit_intercept, Index cols)
    : kernel_(&kernel),
      intercept_(fit_intercept ? 1 : 0),
      linear_(linear_weight(kernel) > 0 ? cols : 0),
      landmarks_(kernel, kernel.landmarks, false) {}

void Features::fill_panel(MatrixView rows, double* out) const {
  std::fill_n(out, intercept_ * kPanel, 1.0);
  Matrix spare(linear_ > 0 ? 0 : rows.cols, kPanel);
  double* columns = linear_ > 0 ? out + intercept_ * kPanel : spare.data();
  load_panel(rows, columns);
  if (kernel_->landmarks.rows() > 0) {
    landmarks_.against_panel(columns, out + (intercept_ + linear_) * kPanel);
  }
}

Matrix Features::penalty_root(const Execution& execution) const {
  Matrix root = core::identity(size());
  const Index first = intercept_ + linear_;
  for (Index k = intercept_; k < first; ++k) root(k, k) = 1 / std::sqrt(linear_weight(*kernel_));
  Matrix factor = landmarks_.against(kernel_->landmarks, execution);
  // Raising the diagonal keeps the matrix factorable when landmarks coincide. The change is part of
  // the model and treats all rows alike, so it costs no coverage.
  for (Index k = 0; k < factor.rows(); ++k) factor(k, k) *= 1 + 1e-8;
  core::require(core::cholesky(factor, execution),
                "the kernel overflows at its landmarks; standardise X or raise length_scale");
  for (Index k = 0; k < factor.rows(); ++k) {
    std::ranges::copy(factor.row(k), root.row(first + k).begin() + first);
  }
  return root;
}

}  // namespace leaveout::conformal
