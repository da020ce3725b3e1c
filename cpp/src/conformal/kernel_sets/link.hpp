// From a fit to one-hot labels to probabilities and scores.
//
// The fit predicts a value f for each class: near 1 for the row's own, and near 0 for the others.
// Class k gets the weight q_k = exp(β·asinh(f_k/0.2)), where β is the *sharpness*, and the
// probability q_k/Σq. The asinh spreads out the values near 0, where sets are decided. A label's
// score is the logarithm of the odds against it.
#pragma once

#include <algorithm>
#include <cmath>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

inline constexpr double kKnee = 0.2;

inline double soften(double value) { return std::asinh(value / kKnee); }

// The limit keeps sums and ratios of weights finite.
inline double class_weight(double value, double sharpness) {
  return std::exp(std::clamp(sharpness * soften(value), -300.0, 300.0));
}

// The most that a score moves when no value moves by more than 1.
inline double score_slope(double sharpness) { return 2 * sharpness / kKnee; }

// For each weight, the sum of all others. Subtracting it from the total would cancel.
inline void sum_others(VectorView weights, std::span<double> sums) {
  double before = 0;
  for (Index k = 0; k < std::ssize(weights); ++k) {
    sums[k] = before;
    before += weights[k];
  }
  double after = 0;
  for (Index k = std::ssize(weights) - 1; k >= 0; --k) {
    sums[k] += after;
    after += weights[k];
  }
}

// Turns logarithms of weights into probabilities, and returns the logarithm of the weights' sum.
inline double softmax(std::span<double> values) {
  const double largest = std::ranges::max(values);
  double total = 0;
  for (double& value : values) total += value = std::exp(value - largest);
  for (double& value : values) value /= total;
  return largest + std::log(total);
}

}  // namespace leaveout::conformal
