// The logistic loss L(θ) = Σ ln(1 + exp(−xᵢᵀθ)) on the ball ‖θ‖ ≤ radius, and its minima. Rows with
// label 0 are negated, so a row's margin xᵢᵀθ is positive where θ classifies it correctly.
#pragma once

#include "leaveout/execution.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::levelset {

inline constexpr Index kNoRow = -1;

// Coordinates are rotated so that the Hessian at the minimum is diagonal. A rotation leaves the
// ball as it is.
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
  // The signed rows in the rotated coordinates, and their transpose.
  Matrix rows;
  Matrix columns;
  // The minimiser of L, which need not be the ball's own centre, and the loss there.
  Vector center;
  double least_loss = 0;
  // The constraint's Lagrange multiplier: the gradient at the minimum is −multiplier·center. It is
  // 0 if the minimum lies inside the ball.
  double multiplier = 0;
  // The diagonal of the Hessian at the minimum.
  Vector curvatures;

 private:
  // The greatest xᵀ(Hessian + multiplier)⁻¹x over the rows.
  double widest_ = 0;
};

}  // namespace leaveout::levelset
