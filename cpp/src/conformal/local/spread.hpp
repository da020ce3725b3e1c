// How far a label may lie above and below its prediction, as a function of some inputs.
//
// The two scales are σ± = exp(size ± tilt). Size and tilt are each a constant plus a weighted sum
// of ramps. A *ramp* rises from 0 to 1 as one input goes from `low` to `high`, and is flat
// elsewhere, so no input can drive a scale beyond what was seen.
#pragma once

#include <algorithm>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

struct Ramp {
  Index input = 0;
  double low = 0;
  double high = 1;
  // Its weights in the two sums.
  double size = 0;
  double tilt = 0;

  double at(double value) const { return std::clamp((value - low) / (high - low), 0.0, 1.0); }
  double at(VectorView inputs) const { return at(inputs[input]); }
};

struct LogScales {
  double size = 0;
  double tilt = 0;
};

struct Spread {
  LogScales constant;
  std::vector<Ramp> ramps;

  LogScales at(VectorView inputs) const;
};

// Makes σ₊ about the 95% quantile of the errors, and −σ₋ the 5% quantile. The first `favored`
// inputs are always considered, and the others only if they look most useful. The very first gets
// more ramps. With fewer than `least_rows` there are none.
Spread fit_spread(MatrixView inputs, Index favored, VectorView errors, Index least_rows = 100);

}  // namespace leaveout::conformal
