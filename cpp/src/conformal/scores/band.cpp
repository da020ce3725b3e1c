#include "conformal/scores/band.hpp"

#include <algorithm>
#include <numeric>

#include "conformal/calibration/rounding.hpp"
#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {

void require_labels(ConformityScore score, VectorView y) {
  core::require_finite("y", y);
  for (Index i = 0; i < std::ssize(y) && score == ConformityScore::relative; ++i) {
    core::require(y[i] > 0, "y holds ", y[i], " at row ", i,
                  ", but the relative score needs labels above 0; use the absolute score with "
                  "adaptive widths and a label_range");
  }
}

Index require_outputs(ConformityScore score, const ModelOutputs& outputs) {
  const Index rows = std::ssize(outputs.predictions);
  core::require_finite("predictions", outputs.predictions);
  if (score == ConformityScore::quantile) {
    core::require_same_rows("upper_predictions", std::ssize(outputs.upper_predictions),
                            "predictions", rows);
    core::require_finite("upper_predictions", outputs.upper_predictions);
  } else {
    core::require(outputs.upper_predictions.empty(),
                  "upper_predictions were given, but only the quantile score takes them");
  }
  require_noise_scales("noise_scales", outputs.noise_scales, rows);
  if (!outputs.noise_doubts.empty()) {
    core::require_same_rows("noise_doubts", std::ssize(outputs.noise_doubts), "predictions", rows);
  }
  for (const double doubt : outputs.noise_doubts) {
    core::require(doubt >= 0 && doubt <= 700, "noise_doubts holds ", doubt,
                  "; each must lie from 0 to 700");
  }
  require_epsilon(outputs.epsilon);
  return rows;
}

OutputBand band_at(ConformityScore score, const ModelOutputs& outputs, Index row,
                   double typical_size) {
  constexpr double kOwnEpsilon = std::numeric_limits<double>::epsilon();
  const double first = outputs.predictions[row];
  OutputBand band{first, first, scale_at(outputs.noise_scales, row),
                  rounding_allowance(first, outputs.epsilon, typical_size), 1 + 2 * kTieSlack};
  if (!outputs.noise_doubts.empty()) band.doubt *= std::exp(outputs.noise_doubts[row]);
  if (score == ConformityScore::quantile) {
    band.low = std::min(first, outputs.upper_predictions[row]);
    band.high = std::max(first, outputs.upper_predictions[row]);
    band.room = rounding_allowance(std::max(-band.low, band.high),
                                   std::max(outputs.epsilon, kOwnEpsilon), typical_size);
  } else if (score == ConformityScore::relative) {
    band.low = band.high = to_label_scale(score, first);
    // The logarithm and its inverse round too. A prediction that rounding may take to 0 is unknown.
    const double own = rounding_allowance(band.low, kOwnEpsilon, 1);
    band.room = first > band.room ? own - std::log1p(-band.room / first) : kInfinity;
  }
  return band;
}

void write_ends(ConformityScore score, double minus_lower, double upper, Index level,
                std::span<double> ends) {
  double lower = -minus_lower;
  if (lower > upper) lower = upper = std::midpoint(lower, upper);
  ends[level] = from_label_scale(score, lower);
  ends[ends.size() / 2 + level] = from_label_scale(score, upper);
}

}  // namespace leaveout::conformal
