// The values of a similarity kernel K(x, x′), for a panel of rows at a time. A panel is kPanel rows
// stored transposed for vector instructions; see kernels/panels.hpp. (That folder is named for the
// other kind of kernel, a hot loop.)
#pragma once

#include "core/parallel.hpp"
#include "kernels/panels.hpp"
#include "leaveout/conformal/transforms.hpp"

namespace leaveout::conformal {

using kernels::kPanel;

// Transposes 1 to kPanel rows into the first rows.cols lines of `panel`. If there are fewer than
// kPanel, the last row is repeated.
void load_panel(MatrixView rows, double* panel);
// The reverse, for as many rows and columns as `rows` has. If `factors` is given, it holds kPanel
// values, and row j is multiplied by factors[j].
void unload_panel(const double* panel, View<double> rows, const double* factors = nullptr);

void require_kernel(const Kernel& kernel, Index cols);
// The weight of xᵀx′ in the kernel, which is 0 if it has no such part.
double linear_weight(const Kernel& kernel);

// The additive part of a kernel, in terms of the ramps of kernels/panels.hpp.
class AdditivePart {
 public:
  explicit AdditivePart(const Kernel& kernel);

  // Those with a weight above 0. Each has one pair of ramps.
  const std::vector<Index>& columns() const { return columns_; }
  Index pairs() const { return std::ssize(columns_); }
  double total_weight() const;
  Matrix ramps(MatrixView rows) const;

 private:
  std::vector<Index> columns_;
  Vector weights_;
};

// The kernel against fixed points, which must outlive it. It ignores the kernel's landmarks.
class KernelValues {
 public:
  KernelValues(const Kernel& kernel, MatrixView points, bool with_linear_part = true);

  // out (points × kPanel) = K(point, row) for the rows of a panel.
  void against_panel(const double* panel, double* out) const;
  // The same, for a caller that keeps the panel's ramps. They do not depend on the points.
  void against_panel(const double* panel, const Matrix& ramps, double* out) const;
  Matrix panel_ramps(const double* panel) const;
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
  AdditivePart additive_;
  Matrix ramps_;
};

}  // namespace leaveout::conformal
