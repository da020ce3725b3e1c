// A Pack is one vector register of doubles, and a lane is one of its elements. For kernel source
// files only.
#pragma once

#include <Eigen/Core>

#include "kernels/dispatch.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {

inline constexpr int kLanes = LEAVEOUT_LANES;
using Pack = Eigen::Array<double, kLanes, 1>;

EIGEN_ALWAYS_INLINE Pack load(const double* source) { return Eigen::Map<const Pack>(source); }
EIGEN_ALWAYS_INLINE void store(double* target, const Pack& pack) {
  Eigen::Map<Pack> mapped(target);
  mapped = pack;
}

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
