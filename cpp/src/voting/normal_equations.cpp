#include "voting/normal_equations.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"

namespace leaveout::voting {
namespace {

// Both lie a few digits above the rounding error of the sums.
constexpr double kConstantColumn = 1e-13;
constexpr double kShift = 1e-12;
constexpr int kSweeps = 4;
constexpr int kCleanings = 3;

// The least-norm solution of a·x = b, for a correlation matrix a, at the price of one Cholesky
// factor. R = λ(a + λ)⁻¹ keeps the null space and shrinks the rest, so Σ Rᵏb/λ over k ≥ 1 tends to
// the solution, and I − Rᵏ then removes what rounding has put into the null space.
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
