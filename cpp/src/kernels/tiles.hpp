// Register-tiled products of small, cache-resident blocks, where Eigen's packing costs too much.
// Each output element is summed in the order of the inner index, whatever its position.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

struct Tiles {
  // Every `width` below is a multiple of this, and is also the row stride of its matrices.
  Index padding;
  // The lower triangle of sum (width × width) += blockᵀ·block, for block (rows × width).
  // Some elements above the diagonal change too.
  void (*add_gram)(const double* block, Index rows, Index width, double* sum);
  // c (rows × width) = a (rows × depth)·b (depth × width). With `lower`, a is lower triangular
  // with zeros above the diagonal, and most of those are skipped. No aliasing.
  void (*product)(const double* a, Index a_stride, Index rows, Index depth, bool lower,
                  const double* b, Index width, double* c);
  // The same for a left factor whose rows lie anywhere.
  void (*picked_product)(const double* const* picks, Index rows, Index depth, const double* b,
                         Index width, double* c);
};

LEAVEOUT_KERNELS(Tiles, tiles)

}  // namespace leaveout::kernels
