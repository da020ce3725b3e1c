// What the engine asks of a TargetMap besides its two members.
#pragma once

#include "leaveout/conformal/transforms.hpp"

namespace leaveout::conformal {

// The identity, if the scale is 0.
TargetTransform kind_of(const TargetMap& map);

Vector map_labels(const TargetMap& map, VectorView y);

// The y of the mapped label offset + end, as the lower (side −1) or upper (side 1) end of an
// interval. It moves outward by more than the map and its inverse can lose to rounding.
double unmap_end(const TargetMap& map, double offset, double end, double side);

// The logarithm of the derivative of `forward`.
double log_slope(const TargetMap& map, double y);

}  // namespace leaveout::conformal
