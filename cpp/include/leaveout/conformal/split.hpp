// Split conformal intervals, around the predictions of any model.
#pragma once

#include <cstdint>
#include <vector>

#include "leaveout/conformal/calibration.hpp"

namespace leaveout::conformal {

// Returns the stratum of each calibration row, and kUnscored for the rows to fit on. A stratum of n
// rows gives ⌈share·n⌉ to calibration, raised to `least` where that leaves half of them to fit on.
std::vector<Index> draw_split(Index n_rows, double share = 0.25, Index least = 9,
                              Strata strata = {}, std::uint64_t seed = 0);

// prediction ± σ·(the conformal quantile of `scores`), where a score is |residual|/σ on a row that
// the model never saw. Ends move outward by 1e-7 of the width, so that rounding loses no tie.
// It gives both sides only. SplitCalibration in scores.hpp has one side, and other scores.
Matrix split_intervals(VectorView scores, VectorView predictions,
                       const IntervalRequest& request = {});

}  // namespace leaveout::conformal
