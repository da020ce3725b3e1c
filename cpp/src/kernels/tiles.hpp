// Register-tiled products of small, cache-resident blocks, where Eigen's packing costs too much.
// Each output element is summed in the order of the inner index, whatever its position.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

// Memory that the caller reads next. A product fetches it piece by piece, which hides the wait.
struct Ahead {
  const double* first = nullptr;
  Index count = 0;
};

struct Tiles {
  // Every `width` below is a multiple of this, and is also the row stride of its matrices.
  Index padding;
  // The lower triangle of sum (width × width) += blockᵀ·block, for block (rows × width).
  // Only its first `cols` columns matter. Some elements above the diagonal change too.
  void (*add_gram)(const double* block, Index rows, Index cols, Index width, double* sum,
                   Ahead ahead);
  // c (rows × width) = a (rows × depth)·b (depth × width). With `lower`, a is lower triangular
  // with zeros above the diagonal, and most of those are skipped. No aliasing.
  void (*product)(const double* a, Index a_stride, Index rows, Index depth, bool lower,
                  const double* b, Index width, double* c);
  // The same in place, for a lower triangular `a` (size × size) and a panel; see panels.hpp.
  void (*whiten)(const double* a, Index size, double* panel, Ahead ahead);
  // The same for a left factor whose rows lie anywhere.
  void (*picked_product)(const double* const* picks, Index rows, Index depth, const double* b,
                         Index width, double* c);
  // out (rows × kPanel) = a (rows × depth)·panel, in single precision.
  void (*rounded_product)(const float* a, Index rows, Index depth, const float* panel, float* out);
  // The Cholesky factoring A = L·Lᵀ, in place. `a` (size × width) holds the upper triangle of A and
  // then other columns B, and becomes Lᵀ and L⁻¹B; what lies below the diagonal is garbage. The
  // size is a multiple of the padding too. Returns false if A is not positive definite.
  bool (*factor)(double* a, Index size, Index width);
  // From that Lᵀ (size × size) to the upper triangle of A⁻¹, in place. `scratch` is as large.
  void (*invert_factor)(double* a, Index size, double* scratch);
};

LEAVEOUT_KERNELS(Tiles, tiles)

}  // namespace leaveout::kernels
