// The least-norm solution of a·x = b, for a positive semidefinite matrix a of standardised values,
// from one Cholesky factor of a + λI.
//
// Let R = λ(a + λI)⁻¹. It leaves the null space of a as it is, and shrinks every direction whose
// eigenvalue is well above λ almost to 0. The series Σ Rᵏb/λ over k ≥ 1 converges to the solution,
// and the sweeps add its first terms. They also magnify any rounding error that lies in the null
// space. Each cleaning isolates that error as Rᵏx and subtracts it.
#pragma once

#include "leaveout/execution.hpp"

namespace leaveout::voting {

class LeastNorm {
 public:
  // Reads the lower triangle.
  LeastNorm(const Matrix& a, const Execution& execution);

  // False if the matrix has overflowed. Nothing else may be called then.
  bool factored() const;
  // The Cholesky factor of a + λI.
  MatrixView factor() const { return factor_; }
  // b must have little more than rounding error in the null space.
  Vector solve(Vector b) const;
  Vector without_null_part(Vector x) const;

 private:
  Matrix factor_;
  double shift_;
};

}  // namespace leaveout::voting
