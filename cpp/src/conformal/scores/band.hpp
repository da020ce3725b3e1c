// What the three scores of leaveout/conformal/scores.hpp have in common.
//
//   label scale  The scale on which a score takes differences: y itself, or ln y.
//   band         A row's (low, high) on that scale. They are equal, but for the quantile score.
#pragma once

#include <cmath>

#include "leaveout/conformal/scores.hpp"

namespace leaveout::conformal {

inline double to_label_scale(ConformityScore score, double y) {
  if (score != ConformityScore::relative) return y;
  return y > 0 ? std::log(y) : -std::numeric_limits<double>::infinity();
}

inline double from_label_scale(ConformityScore score, double value) {
  return score == ConformityScore::relative ? std::exp(value) : value;
}

struct OutputBand {
  // Both are −∞ for a prediction that has no logarithm.
  double low;
  double high;
  double scale;
  // How far rounding may move low and high, which is ∞ if nothing is known of the row, and by what
  // factor it may change a multiple of σ.
  double room;
  double doubt;

  bool is_known() const { return std::isfinite(room); }

  // How far from 0 a multiple of σ may reach in the positive direction. It rises with `multiple`.
  double reach(double multiple) const {
    return multiple > 0 ? multiple * scale * doubt : multiple * scale / doubt;
  }
  // For the lower (sign −1) or upper (sign 1) end at this threshold: sign times that end.
  double outward_end(double threshold, double sign) const {
    if (!is_known()) return room;
    return (sign > 0 ? high : -low) + reach(threshold) + room;
  }
};

// Returns the number of rows.
Index require_outputs(ConformityScore score, const ModelOutputs& outputs);

// `typical_size` is that of the labels, for the rule in leaveout/conformal/rounding.hpp.
OutputBand band_at(ConformityScore score, const ModelOutputs& outputs, Index row,
                   double typical_size);

// Writes one interval, given −lower and upper on the label scale. Crossed ends become their
// midpoint.
void write_ends(ConformityScore score, double minus_lower, double upper, Index level,
                std::span<double> ends);

}  // namespace leaveout::conformal
