// Products of a large triangular matrix with one vector, whose time is that of reading the matrix.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

struct Sweep {
  // z = W·x and back = Wᵀ·z, in one pass over the rows [begin, end) of W, as if the others were 0.
  // W (size × size) is lower triangular with zeros above the diagonal, and begin is a multiple
  // of 8. It writes only those elements of z, and all of back. No aliasing.
  void (*there_and_back)(const double* lower, Index size, Index begin, Index end, const double* x,
                         double* z, double* back);
};

LEAVEOUT_KERNELS(Sweep, sweep)

}  // namespace leaveout::kernels
