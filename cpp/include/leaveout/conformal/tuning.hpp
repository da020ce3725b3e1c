// Chooses a ridge model's options on a pilot, by Gaussian-process marginal likelihood with
// log-normal priors. A pilot without rows, or with a constant y, gets the priors' centres.
//
// All tuners ignore the pilot's wild rows (see Scaling::reach), and the one-hot columns that it
// does not use. A category that only a scored row has therefore changes no bit of what they choose.
#pragma once

#include <optional>
#include <vector>

#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

// Above this many training rows, tuning puts the kernel's landmarks on the pilot.
inline constexpr Index kMostRowsWithoutLandmarks = 4000;
inline constexpr Index kMostPilotRows = 5000;

// What is left empty is tuned.
struct TuningOptions {
  // Empty is the default model: a Matérn kernel with its linear, rough and additive parts, on
  // columns that are warped if they are skewed.
  std::optional<KernelType> kernel;
  std::optional<double> alpha;
  // In the columns' own units, which are then not standardised.
  std::optional<double> length_scale;
  int degree = 3;
  bool fit_intercept = true;
  // As for fit_scaling. The columns of a variable share one length scale.
  std::vector<Index> variables;
  // Empty lets the default model choose, and is the identity for a kernel that is named.
  std::optional<TargetTransform> target_transform = {};
  // Whether the default model also chooses RidgeOptions::score_offset.
  bool tune_score_offset = true;
};

// `n_samples` is the number of rows that the model will be fitted on.
RidgeOptions tune_ridge(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                        const TuningOptions& options = {}, const Execution& execution = {});

}  // namespace leaveout::conformal
