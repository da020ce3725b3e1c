// Chooses the logarithms that the default model takes, of columns and of y.
#pragma once

#include <vector>

#include "conformal/tuning/pilot.hpp"

namespace leaveout::conformal {

// The pilot's scaling, with a warp for each numeric column that is skewed and never negative.
Scaling warp_skewed_columns(const Pilot& pilot);

// The map of this kind for these labels. It is the identity if they give it no scale.
TargetMap fit_target_map(TargetTransform kind, VectorView y);

// The maps that are worth trying. The first is the one that leaves the labels least skewed.
std::vector<TargetMap> plausible_maps(VectorView y);

}  // namespace leaveout::conformal
