#include "voting/least_norm.hpp"

#include <cmath>

#include "core/linalg.hpp"

namespace leaveout::voting {
namespace {

// The first λ, which lies a few digits above the rounding error of the sums.
constexpr double kShift = 1e-12;
constexpr int kSweeps = 4;
constexpr int kCleanings = 3;

}  // namespace

LeastNorm::LeastNorm(const Matrix& a, const Execution& execution) : shift_(kShift) {
  for (; std::isfinite(shift_); shift_ *= 100) {
    factor_ = a;
    for (Index i = 0; i < a.rows(); ++i) factor_(i, i) += shift_;
    if (core::cholesky(factor_, execution)) return;
  }
}

bool LeastNorm::factored() const { return std::isfinite(shift_); }

Vector LeastNorm::solve(Vector b) const {
  Vector x(b.size());
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    b = core::solve_cholesky(factor_, b);
    for (Index i = 0; i < factor_.rows(); ++i) {
      x[i] += b[i];
      b[i] *= shift_;
    }
  }
  return without_null_part(std::move(x));
}

Vector LeastNorm::without_null_part(Vector x) const {
  for (int cleaning = 0; cleaning < kCleanings; ++cleaning) {
    Vector noise = x;
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      noise = core::solve_cholesky(factor_, noise);
      for (double& value : noise) value *= shift_;
    }
    for (Index i = 0; i < factor_.rows(); ++i) x[i] -= noise[i];
  }
  return x;
}

}  // namespace leaveout::voting
