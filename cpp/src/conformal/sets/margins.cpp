// Turns a classifier's margins into shares that can be scored like probabilities.
#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "leaveout/conformal/set_calibration.hpp"

namespace leaveout::conformal {

Matrix shares_from_margins(MatrixView margins) {
  core::require_finite("the margins", margins);
  core::require(margins.cols > 0, "the margins have no columns; give at least one");
  Matrix shares = Matrix::uninitialized(margins.rows, std::max<Index>(2, margins.cols));
  for (Index i = 0; i < margins.rows; ++i) {
    const std::span<double> row = shares.row(i);
    std::ranges::copy(margins.row(i), row.last(margins.cols).begin());
    if (margins.cols == 1) row[0] = -row[1];
    const double top = std::asinh(std::ranges::max(row));
    double total = 0;
    for (double& value : row) {
      value = std::exp(std::asinh(value) - top);
      total += value;
    }
    for (double& value : row) value /= total;
  }
  return shares;
}

}  // namespace leaveout::conformal
