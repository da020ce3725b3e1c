// What the engine asks of a TargetMap besides its two members.
#pragma once

#include "leaveout/conformal/transforms.hpp"

namespace leaveout::conformal {

inline bool is_identity(const TargetMap& map) {
  return map.scale == 0 || map.kind == TargetTransform::identity;
}

// The identity, if the scale is 0.
TargetTransform kind_of(const TargetMap& map);

Vector map_labels(const TargetMap& map, VectorView y);

// unmap_end for any map but the identity.
double unmap_curved_end(const TargetMap& map, double offset, double end, double side);

// The y of the mapped label offset + end, as the lower (side −1) or upper (side 1) end of an
// interval. It moves outward by more than the map and its inverse can lose to rounding.
inline double unmap_end(const TargetMap& map, double offset, double end, double side) {
  // Rounding to the nearest number cannot pass a label, which is a number itself.
  return is_identity(map) ? offset + end : unmap_curved_end(map, offset, end, side);
}

// The logarithm of the derivative of `forward`.
double log_slope(const TargetMap& map, double y);

}  // namespace leaveout::conformal
