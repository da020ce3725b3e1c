// Selects the values that give the ends of exact ridge intervals, for a panel of test rows at once.
// panels.hpp describes panels.
#pragma once

#include "kernels/panels.hpp"

namespace leaveout::kernels {

// A training row's two values as polynomials in ρ: gap + ρ·(slope + ρ·bend).
struct EndCurves {
  float gap;
  float below_slope;
  float below_bend;
  float above_slope;
  float above_bend;
};

struct Ends {
  // For each lane, the value of 0-based rank `rank` among max(a, b) to `above`, and among
  // −min(a, b) to `below`. leaveout/conformal/ridge.hpp defines a and b from ρ, which is rho
  // (size × kPanel), from the signed scores s and from the shift δ. |s − δ| must ascend. It looks
  // only near position `rank`, and writes −1 where the answer lies further off. Overwrites rho and
  // `scratch`, of the same size, with the values for `below` and `above`.
  void (*select_ends)(double* rho, const double* s, double shift, Index size, Index rank,
                      double* scratch, double* below, double* above);
  // The same in single precision, for values that are above −1 and whose gaps ascend.
  void (*select_curves)(float* rho, const EndCurves* curves, Index size, Index rank, float* scratch,
                        float* below, float* above);
};

LEAVEOUT_KERNELS(Ends, ends)

}  // namespace leaveout::kernels
