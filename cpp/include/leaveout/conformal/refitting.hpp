// Intervals for which the caller refits a model with a test row added to the n training rows.
//
// A refit returns n + 1 predictions: those of the training rows, and then the test row's. It must
// treat all of these rows alike, and is called on the calling thread only.
#pragma once

#include <functional>
#include <span>

#include "leaveout/conformal/stable.hpp"

namespace leaveout::conformal {

// Replace-one intervals (Ndiaye, 2022), from one refit for each test row, labelled with its
// prediction. The other arguments describe the fit on the training rows alone. `half_bounds` bound
// its movement when a test row joins, so twice them bounds the effect of changing that row's label.
// Progress is reported as the stage "refitting".
Matrix replace_one_intervals(const std::function<Vector(Index test_row, double label)>& refit,
                             VectorView y, VectorView training_predictions, VectorView predictions,
                             std::span<const StabilityBound> half_bounds,
                             const IntervalRequest& request = {},
                             VectorView training_noise_scales = {},
                             const Execution& execution = {});

// The hull of the labels that full conformal prediction keeps for one test row, whose stratum and
// noise scale are in the request: the lower ends, and then the upper ends. About 30 labels are
// tried for each level. Kept labels that lie apart from the rest, between two trials, are missed,
// so the result is heuristic. The search starts from the fit without the test row: from its
// `prediction`, and its `training_scores`, which are |residual|/σ.
Vector full_interval(const std::function<Vector(double label)>& refit, VectorView y,
                     VectorView training_scores, double prediction,
                     const IntervalRequest& request = {}, VectorView training_noise_scales = {},
                     const Execution& execution = {});

}  // namespace leaveout::conformal
