// Eigen's large-matrix routines, on row-major data. Use them through core/linalg.hpp.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

struct Dense {
  // c (rows × cols) += scale·op(a)·op(b), with at most one operand transposed. No aliasing.
  void (*add_product)(bool transpose_a, bool transpose_b, Index rows, Index cols, Index depth,
                      double scale, const double* a, Index a_stride, const double* b,
                      Index b_stride, double* c, Index c_stride);
  // Each of the `count` rows x, of length `size`, becomes L⁻¹x, or L⁻ᵀx if transposed.
  void (*solve_triangular)(bool transposed, Index size, Index count, const double* lower,
                           Index lower_stride, double* rows, Index rows_stride);
  double (*dot)(const double* a, const double* b, Index size);
};

LEAVEOUT_KERNELS(Dense, dense)

}  // namespace leaveout::kernels
