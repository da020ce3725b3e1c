// A small subsample can have constant or dependent columns, so its normal equations may be
// singular. They are centred and scaled to a correlation matrix, and of all their solutions the one
// of least norm in that scale is taken. A constant column gets the coefficient 0.
#include "voting/normal_equations.hpp"

#include <cmath>
#include <optional>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "voting/least_norm.hpp"

namespace leaveout::voting {
namespace {

struct Standardised {
  // Of the features, and then of y.
  Vector means;
  Vector inverse_spreads;
  Matrix correlation;
  Vector right;
};

// Empty if the sums have overflowed.
std::optional<Standardised> standardised(MatrixView gram, Index d) {
  const VectorView sums = gram.row(d + 1);
  const double size = sums[d + 1];
  const auto scatter = [&](Index i, Index j) { return gram(i, j) - sums[i] / size * sums[j]; };

  Vector inverse_spreads(d);
  Matrix correlation(d, d);
  Vector right(d);
  for (Index i = 0; i < d; ++i) {
    const double squares = scatter(i, i);
    if (!std::isfinite(squares)) return {};
    inverse_spreads[i] = inverse_spread(squares, gram(i, i));
    for (Index j = 0; j < i; ++j) {
      correlation(i, j) = scatter(i, j) * inverse_spreads[i] * inverse_spreads[j];
    }
    correlation(i, i) = 1;
    right[i] = scatter(d, i) * inverse_spreads[i];
  }
  Vector means(d + 1);
  for (Index j = 0; j <= d; ++j) means[j] = sums[j] / size;
  return Standardised{std::move(means), std::move(inverse_spreads), std::move(correlation),
                      std::move(right)};
}

}  // namespace

double inverse_spread(double centred_squares, double squares) {
  // This share lies a few digits above the rounding error of the sums.
  constexpr double kConstantColumn = 1e-13;
  return centred_squares > kConstantColumn * squares ? 1 / std::sqrt(centred_squares) : 0;
}

Vector unscaled_weights(Vector coefficients, VectorView inverse_spreads, VectorView means) {
  const Index d = std::ssize(coefficients);
  Vector weights = std::move(coefficients);
  double intercept = means[d];
  for (Index j = 0; j < d; ++j) {
    weights[j] *= -inverse_spreads[j];
    intercept += weights[j] * means[j];
  }
  weights.insert(weights.end(), {1.0, -intercept});
  return core::all_finite(weights) ? weights : Vector();
}

Vector residual_weights(MatrixView gram, Index d, const Execution& execution) {
  std::optional<Standardised> equations = standardised(gram, d);
  if (!equations) return {};
  const LeastNorm solver(equations->correlation, execution);
  if (!solver.factored()) return {};
  return unscaled_weights(solver.solve(std::move(equations->right)), equations->inverse_spreads,
                          equations->means);
}

// With L·Lᵀ the correlation matrix and u a standardised row, the leverage is |L⁻¹u|² + 1/size.
Matrix leverage_map(MatrixView gram, Index d, const Execution& execution) {
  const std::optional<Standardised> equations = standardised(gram, d);
  if (!equations) throw InvalidArgument("leverages need sums that have not overflowed");
  const Matrix inverse =
      core::inverse_transpose(LeastNorm(equations->correlation, execution).factor(), execution);
  Matrix map(gram.rows, gram.cols);
  for (Index i = 0; i < d; ++i) {
    for (Index j = i; j < d; ++j) {
      map(i, j) = equations->inverse_spreads[i] * inverse(i, j);
      map(d + 1, j) -= equations->means[i] * map(i, j);
    }
  }
  map(d + 1, d) = 1 / std::sqrt(gram(d + 1, d + 1));
  return map;
}

}  // namespace leaveout::voting
