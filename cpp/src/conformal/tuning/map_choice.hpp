// Chooses a kernel together with the map of y and the shift of the score.
#pragma once

#include "conformal/tuning/likelihood.hpp"

namespace leaveout::conformal {

struct Tuned {
  // The likelihood's.
  Vector parameters;
  // Compares tunings on the same labels: the lower, the better.
  double cost = 0;
};

// Sets the model's kernel, alpha, target map and shift. The search starts from the first map.
Tuned tune_with_maps(KernelLikelihood& likelihood, VectorView y, std::span<const TargetMap> maps,
                     bool shifts, Vector start, RidgeOptions& model);

}  // namespace leaveout::conformal
