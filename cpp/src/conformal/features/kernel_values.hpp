// Kernel values, a panel of rows at a time.
#pragma once

#include "core/parallel.hpp"
#include "kernels/panels.hpp"
#include "leaveout/conformal/transforms.hpp"

namespace leaveout::conformal {

using kernels::kPanel;

// Transposes 1 to kPanel rows into the first rows.cols lines of `panel`; the last fills spare
// lanes.
void load_panel(MatrixView rows, double* panel);
// The reverse, for as many rows and columns as `rows` has, times kPanel optional factors.
void unload_panel(const double* panel, View<double> rows, const double* factors = nullptr);

void require_kernel(const Kernel& kernel, Index cols);
// Whether the kernel is, or includes, xᵀx′; and the weight of that part.
double linear_weight(const Kernel& kernel);

// The kernel against fixed points, which must outlive it. It ignores the kernel's landmarks.
class KernelValues {
 public:
  KernelValues(const Kernel& kernel, MatrixView points, bool with_linear_part = true);

  // out (points × kPanel) = K(point, row) for the rows of a panel.
  void against_panel(const double* panel, double* out) const;
  // K(rows, points), as rows × points.
  Matrix against(MatrixView rows, const Execution& execution = core::serial()) const;
  // K(x, x).
  double self(VectorView x) const;

 private:
  void add_nonlinear_part(const double* panel, double* out) const;

  const Kernel* kernel_;
  double linear_weight_;
  MatrixView points_;
  Vector inverse_scales_;
  Matrix scaled_points_;
};

}  // namespace leaveout::conformal
