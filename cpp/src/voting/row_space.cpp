// Let A hold the subsample's features, centred and scaled as in normal_equations.cpp. The solution
// of least norm is Aᵀ(A·Aᵀ)⁺y, and A·Aᵀ has a row for each row of the subsample, not for each
// feature. Its eigenvalues are those of AᵀA, so the same directions count as undetermined.
#include "voting/row_space.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "voting/least_norm.hpp"
#include "voting/normal_equations.hpp"

namespace leaveout::voting {

Vector row_space_weights(const Design& design, Rows rows, const Execution& execution) {
  const Index d = design.n_features();
  const Index size = std::ssize(rows);
  Matrix z(size, design.width());
  design.write_rows(rows, 0, std::ssize(rows), z.data());
  Vector means = core::transpose_times(z, Vector(size, 1.0));
  for (double& mean : means) mean /= static_cast<double>(size);
  Vector squares(d + 1);
  Vector y(size);
  for (Index i = 0; i < size; ++i) {
    const std::span<double> row = z.row(i);
    for (Index j = 0; j <= d; ++j) {
      row[j] -= means[j];
      squares[j] += row[j] * row[j];
    }
    y[i] = row[d];
  }
  Vector inverse_spreads(d);
  for (Index j = 0; j < d; ++j) {
    const double uncentred = squares[j] + static_cast<double>(size) * means[j] * means[j];
    if (!std::isfinite(uncentred)) return {};
    inverse_spreads[j] = inverse_spread(squares[j], uncentred);
  }

  const auto write_columns = [&](Index first, View<double> block) {
    for (Index i = 0; i < size; ++i) {
      for (Index k = 0; k < block.rows; ++k) {
        block(k, i) = z(i, first + k) * inverse_spreads[first + k];
      }
    }
  };
  const LeastNorm solver(core::gram(d, size, write_columns, execution), execution);
  if (!solver.factored()) return {};
  // Equal rows with different labels leave a part of y that no fit can reach.
  const Vector duals = solver.solve(solver.without_null_part(solver.without_null_part(y)));
  Vector coefficients = core::transpose_times(z.view().block(0, 0, size, d), duals);
  for (Index j = 0; j < d; ++j) coefficients[j] *= inverse_spreads[j];
  return unscaled_weights(std::move(coefficients), inverse_spreads, means);
}

}  // namespace leaveout::voting
