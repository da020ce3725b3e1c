// Products of a large triangular matrix with one vector, whose time is that of reading the matrix.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

struct Sweep {
  // z = W·x and back = Wᵀ·z, in one pass over W (size × size), which is lower triangular with zeros
  // above the diagonal. No aliasing.
  void (*there_and_back)(const double* lower, Index size, const double* x, double* z, double* back);
};

LEAVEOUT_KERNELS(Sweep, sweep)

}  // namespace leaveout::kernels
