// A Pack is one vector register of doubles, and a lane is one of its elements. For kernel source
// files only.
#pragma once

#include <Eigen/Core>
#include <type_traits>

#include "kernels/dispatch.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {

inline constexpr int kLanes = LEAVEOUT_LANES;
// A register holds twice as many floats.
template <class T>
inline constexpr int kLanesOf = kLanes * sizeof(double) / sizeof(T);
template <class T>
using PackOf = Eigen::Array<T, kLanesOf<T>, 1>;
using Pack = PackOf<double>;

template <class T>
EIGEN_ALWAYS_INLINE PackOf<T> load(const T* source) {
  return Eigen::Map<const PackOf<T>>(source);
}
template <class T>
EIGEN_ALWAYS_INLINE void store(T* target, const PackOf<std::type_identity_t<T>>& pack) {
  Eigen::Map<PackOf<T>> mapped(target);
  mapped = pack;
}

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
