// The logistic function and its loss, on margins z. Every size is a multiple of `kLogisticWidth`.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

inline constexpr Index kLogisticWidth = 16;

struct Logistic {
  // For at most 1,000 rows of kLogisticWidth margins: adds each column's Σ ln(1 + exp(−z)) to
  // `losses`, and replaces each z by σ(−z).
  void (*add_losses)(double* margins, Index rows, double* losses);
  // Replaces each z by σ(z). Unless `losses` is null, it gets ln(1 + exp(−sign·z)).
  void (*probabilities)(double* margins, Index size, double sign, double* losses);
};

LEAVEOUT_KERNELS(Logistic, logistic)

}  // namespace leaveout::kernels
