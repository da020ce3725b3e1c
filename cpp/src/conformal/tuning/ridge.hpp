// The steps of tune_ridge, for the tuners that start from a ridge model.
#pragma once

#include "conformal/tuning/pilot.hpp"
#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

void require_pilot(MatrixView x, VectorView y, const TuningOptions& options);

// The result is for the pilot's narrow columns.
RidgeOptions tune_narrow_ridge(const Pilot& pilot, Index n_samples, TuningOptions options,
                               const Execution& execution);

}  // namespace leaveout::conformal
