// Trades some of the local model's evenness of coverage for narrower intervals.
#pragma once

#include "conformal/local/spread.hpp"
#include "leaveout/conformal/transforms.hpp"

namespace leaveout::conformal {

// The map of y, and then the centring and scaling that give the labels of this folder.
struct LabelUnits {
  TargetMap map;
  double center = 0;
  double unit = 1;

  double from_y(double y) const { return (map.forward(y) - center) / unit; }
  double to_y(double label) const { return map.inverse(center + unit * label); }
  // The logarithm of dy/d(mapped y) at this label.
  double log_stretch(double label) const;
};

// Scales that give each row and each side the same coverage are not the narrowest on average. These
// three numbers bend them.
struct Narrowing {
  // A row's width in the units of y is raised to the power 1 − flattening.
  double flattening = 0;
  // The tilt is multiplied by 1 − levelling, and then `lean` is added.
  double levelling = 0;
  double lean = 0;

  LogScales apply(LogScales scales, double log_stretch) const {
    return {scales.size - flattening * (scales.size + log_stretch),
            (1 - levelling) * scales.tilt + lean};
  }
};

// A label's error and prediction by the model without it, and its scales.
struct LeftOut {
  double center;
  double error;
  LogScales scales;
};

// Without `flattens`, only the tilt is bent.
Narrowing choose_narrowing(std::span<const LeftOut> rows, const LabelUnits& units, bool flattens);

}  // namespace leaveout::conformal
