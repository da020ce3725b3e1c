#include "conformal/calibration/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {

void require_epsilon(double epsilon) {
  core::require(epsilon >= 0 && epsilon < 1, "epsilon=", epsilon,
                " must be that of the model's floating-point type, or 0");
}

double rounding_allowance(double value, double epsilon, double typical_size) {
  return kBatchRoundingErrors * epsilon * std::max(std::abs(value), typical_size);
}

double typical_size_of_parts(std::span<const VectorView> parts) {
  std::size_t count = 0;
  for (const VectorView part : parts) count += part.size();
  Vector sizes;
  sizes.reserve(count);
  for (const VectorView part : parts) {
    for (const double value : part) {
      if (std::isfinite(value)) sizes.push_back(std::abs(value));
    }
  }
  if (sizes.empty()) return 0;
  // core::median would make a second copy, and there may be millions of scores.
  const Index half = std::ssize(sizes) / 2;
  const double upper = core::select(sizes, half);
  if (sizes.size() % 2 == 1) return upper;
  return std::midpoint(*std::max_element(sizes.begin(), sizes.begin() + half), upper);
}

double typical_size(VectorView values) { return typical_size_of_parts({&values, 1}); }

Matrix allow_for_rounding(MatrixView intervals, VectorView predictions, double epsilon,
                          double typical_size) {
  core::require_shape("intervals", intervals);
  core::require(intervals.cols % 2 == 0, "intervals has ", intervals.cols,
                " columns; it needs a lower and an upper end for each level");
  core::require_same_rows("predictions", std::ssize(predictions), "intervals", intervals.rows);
  core::require_finite("predictions", predictions);
  require_epsilon(epsilon);
  core::require(typical_size >= 0 && std::isfinite(typical_size), "typical_size=", typical_size,
                " must be finite and at least 0");
  const Index levels = intervals.cols / 2;
  Matrix widened = Matrix::uninitialized(intervals.rows, intervals.cols);
  for (Index j = 0; j < intervals.rows; ++j) {
    const double allowance = rounding_allowance(predictions[j], epsilon, typical_size);
    for (Index k = 0; k < levels; ++k) {
      widened(j, k) = intervals(j, k) - allowance;
      widened(j, levels + k) = intervals(j, levels + k) + allowance;
    }
  }
  return widened;
}

}  // namespace leaveout::conformal
