// Estimates of how strongly one series depends on its own past.
#pragma once

#include <string>
#include <vector>

#include "leaveout/execution.hpp"

namespace leaveout::certify {

// ρ₀ to ρ_max_lag, from autocovariances with divisor n. A constant series gives 1, 0, 0, ….
Vector autocorrelation(VectorView x, Index max_lag, const Execution& execution = {});

// τ_int = 1 + 2·Σρₖ, the factor by which dependence multiplies the variance of the mean. The sum
// is Geyer's initial monotone sequence, and the result at least 1/log₁₀(max(n, 10)).
//
// It is no relaxation time: a model that is given it certifies nothing, and belongs in Estimated.
double integrated_time(VectorView x, const Execution& execution = {});

struct TimeEstimate {
  double time = 1;
  // Empty unless the series is too short to measure its own dependence.
  std::vector<std::string> warnings;
};

// integrated_time, with a warning if the series is under 25 such times long and its neighbouring
// rows are clearly correlated. The estimate can then be many times too small.
TimeEstimate estimate_integrated_time(VectorView x, const Execution& execution = {});

// Politis and White's block length for the circular bootstrap of the mean.
Index bootstrap_block_length(VectorView x, const Execution& execution = {});

}  // namespace leaveout::certify
