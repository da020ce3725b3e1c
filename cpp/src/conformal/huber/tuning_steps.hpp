// The steps that tune_huber and tune_exact_huber share.
#pragma once

#include "conformal/tuning/pilot.hpp"
#include "leaveout/conformal/huber.hpp"

namespace leaveout::conformal {

// A label is wild beyond this many spreads.
inline constexpr double kWildSpreads = 4;

// Ridge tuning assumes normal noise and would chase wild labels, so they are clipped for it.
Pilot with_clipped_labels(Pilot pilot);

// The scaling, kernel and alpha that ridge would take, for the pilot's narrow columns.
HuberOptions options_from_ridge(const Pilot& pilot, const HuberTuningOptions& given,
                                const Execution& execution);

// Takes them from the pilot, if the model has a kernel and will be fitted on many rows.
void add_landmarks(HuberOptions& model, MatrixView x_pilot, Index n_samples);

// At most `most` of `size` rows, evenly spaced.
std::vector<Index> spaced_rows(Index size, Index most);

}  // namespace leaveout::conformal
