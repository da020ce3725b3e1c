// The logistic loss L(θ) = Σ ln(1 + exp(−xᵢᵀθ)) on the ball ‖θ‖ ≤ radius, and its minima.
#pragma once

#include "leaveout/execution.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::levelset {

inline constexpr Index kNoRow = -1;

// Coordinates are those in which the Hessian at the minimum is diagonal. The ball does not notice.
class Ball {
 public:
  // Each row is already negated if its label is 0.
  Ball(const Matrix& signed_rows, double ball_radius, const Execution& execution);

  Index dimension() const { return rows.cols(); }
  // min L₋ᵢ, to about `accuracy`.
  double least_loss_without(Index row, double accuracy, const Execution& execution) const;

  double radius;
  // Row k is coordinate axis k, in the original coordinates.
  Matrix axes;
  Matrix rows;
  Matrix columns;
  // At the minimum. There the gradient is −multiplier·center.
  Vector center;
  double least_loss = 0;
  double multiplier = 0;
  Vector curvatures;

 private:
  // The greatest xᵀ(Hessian + multiplier)⁻¹x over the rows.
  double widest_ = 0;
};

}  // namespace leaveout::levelset
