// A small subsample can have constant or dependent columns, so its normal equations may be
// singular. They are centred and scaled to a correlation matrix, and of all their solutions the one
// of least norm in that scale is taken. A constant column gets the coefficient 0.
#include "voting/normal_equations.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"

namespace leaveout::voting {
namespace {

// A column is constant if centring leaves at most this share of its sum of squares. Both this and
// the shift λ lie a few digits above the rounding error of the sums.
constexpr double kConstantColumn = 1e-13;
constexpr double kShift = 1e-12;
constexpr int kSweeps = 4;
constexpr int kCleanings = 3;

// The least-norm solution of a·x = b, for a correlation matrix a, from one Cholesky factor of
// a + λI.
//
// Let R = λ(a + λI)⁻¹. It leaves the null space of a as it is, and shrinks every direction whose
// eigenvalue is well above λ almost to 0. The series Σ Rᵏb/λ over k ≥ 1 converges to the solution,
// and the sweeps add its first terms. They also magnify any rounding error that lies in the null
// space. Each cleaning isolates that error as Rᵏx and subtracts it.
Vector least_norm(const Matrix& a, Vector b) {
  Matrix factor;
  double shift = kShift;
  for (;; shift *= 100) {
    if (!std::isfinite(shift)) return {};
    factor = a;
    for (Index i = 0; i < a.rows(); ++i) factor(i, i) += shift;
    if (core::cholesky(factor)) break;
  }
  Vector x(b.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    b = core::solve_cholesky(factor, b);
    for (Index i = 0; i < a.rows(); ++i) {
      x[i] += b[i];
      b[i] *= shift;
    }
  }
  for (int cleaning = 0; cleaning < kCleanings; ++cleaning) {
    Vector noise = x;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      noise = core::solve_cholesky(factor, noise);
      for (double& value : noise) value *= shift;
    }
    for (Index i = 0; i < a.rows(); ++i) x[i] -= noise[i];
  }
  return x;
}

}  // namespace

Vector residual_weights(MatrixView gram, Index d) {
  const VectorView sums = gram.row(d + 1);
  const double size = sums[d + 1];
  const auto scatter = [&](Index i, Index j) { return gram(i, j) - sums[i] / size * sums[j]; };

  Vector inverse_spread(d);
  Matrix correlation(d, d);
  Vector right(d);
  for (Index i = 0; i < d; ++i) {
    const double squares = scatter(i, i);
    if (!std::isfinite(squares)) return {};
    inverse_spread[i] = squares > kConstantColumn * gram(i, i) ? 1 / std::sqrt(squares) : 0;
    for (Index j = 0; j < i; ++j) {
      correlation(i, j) = scatter(i, j) * inverse_spread[i] * inverse_spread[j];
    }
    correlation(i, i) = 1;
    right[i] = scatter(d, i) * inverse_spread[i];
  }

  Vector weights = least_norm(correlation, right);
  if (weights.empty()) return {};
  double intercept = sums[d] / size;
  for (Index j = 0; j < d; ++j) {
    weights[j] *= -inverse_spread[j];
    intercept += weights[j] * (sums[j] / size);
  }
  weights.insert(weights.end(), {1.0, -intercept});
  return core::all_finite(weights) ? weights : Vector();
}

}  // namespace leaveout::voting
