// What the engine asks of a TargetMap besides its two members.
#pragma once

#include "leaveout/conformal/transforms.hpp"

namespace leaveout::conformal {

// The identity, if the scale is 0.
TargetTransform kind_of(const TargetMap& map);

Vector map_labels(const TargetMap& map, VectorView y);

// The logarithm of the derivative of `forward`.
double log_slope(const TargetMap& map, double y);

}  // namespace leaveout::conformal
