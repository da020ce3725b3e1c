// Intervals for the test rows whose walk cannot be followed.
//
// The stability bound says that no minimiser with the test row moves residual i by more than τ_ij,
// nor the test row's prediction by more than τ_jj. It must be applied to the walk's score, since
// which rows fall back depends on which row is the test row.
//
// A test row only lowers a training row's p, and never below 1. So with P for its p without one,
// row i scores at most P·(r_i + τ_ij)/σ_i, where r_i = min(|e_i|, ε) + max(|e_i| − ε, 0)/P. The
// test row scores at least |e|/(p_j·σ_j). That is the setting of stable.hpp, with the residuals r
// and the noise scales σ_i/P and p_j·σ_j. For one side, e_i counts as 0 if it points away from that
// side.
#pragma once

#include <array>

#include "conformal/huber/test_rows.hpp"
#include "core/memo.hpp"
#include "leaveout/conformal/prepared.hpp"

namespace leaveout::conformal {

class Fallback {
 public:
  // The start must outlive this.
  explicit Fallback(const WalkStart& start) : start_(start) {}

  // Writes the intervals of these rows of x, which `map` was made for.
  void write(const FeatureMap& map, MatrixView x, std::span<const Index> rows,
             const IntervalRequest& request, Matrix& intervals, const Execution& execution) const;

 private:
  // Both ends, from the training rows' scores for this side.
  Matrix bound(MatrixView x, IntervalRequest request, Side side, const Execution& execution) const;

  const WalkStart& start_;
  // By side.
  std::array<core::Lazy<PreparedLeaveOneOut>, 3> bounded_;
};

}  // namespace leaveout::conformal
