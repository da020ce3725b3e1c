#include "leaveout/conformal/metrics.hpp"

#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

// The mean over rows of term(row, lower, upper).
template <class Term>
double average(MatrixView intervals, const Term& term) {
  core::require_shape("intervals", intervals);
  core::require(intervals.cols == 2 && intervals.rows > 0, "intervals has shape (", intervals.rows,
                ", ", intervals.cols, "); it needs at least one row of (lower, upper)");
  double sum = 0;
  for (Index i = 0; i < intervals.rows; ++i) {
    const double lower = intervals(i, 0);
    const double upper = intervals(i, 1);
    core::require(lower <= upper && lower < kInfinity && upper > -kInfinity, "intervals holds (",
                  lower, ", ", upper, ") at row ", i, "; each row must be (lower, upper)");
    sum += term(i, lower, upper);
  }
  return sum / static_cast<double>(intervals.rows);
}

void require_labels(VectorView y, MatrixView intervals) {
  core::require_same_rows("y", std::ssize(y), "intervals", intervals.rows);
  core::require_finite("y", y);
}

}  // namespace

double coverage(VectorView y, MatrixView intervals) {
  require_labels(y, intervals);
  return average(intervals, [&](Index i, double lower, double upper) {
    return lower <= y[i] && y[i] <= upper ? 1.0 : 0.0;
  });
}

double mean_width(MatrixView intervals) {
  return average(intervals, [](Index, double lower, double upper) { return upper - lower; });
}

double interval_score(VectorView y, MatrixView intervals, double confidence_level) {
  core::require_fraction("confidence_level", confidence_level);
  require_labels(y, intervals);
  return average(intervals, [&](Index i, double lower, double upper) {
    return upper - lower + 2 / (1 - confidence_level) * std::max({0.0, lower - y[i], y[i] - upper});
  });
}

}  // namespace leaveout::conformal
