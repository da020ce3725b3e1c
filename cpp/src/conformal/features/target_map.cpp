// The maps of y that leaveout/conformal/transforms.hpp defines.
#include "conformal/features/target_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

double power_of(const TargetMap& map) { return map.kind == TargetTransform::sqrt ? 0.5 : 0; }

// The map's slope in u, where asinh(u) is `angle`.
double slope_at(double power, double angle) { return std::cosh(power * angle) / std::cosh(angle); }

}  // namespace

// Beyond [low, high] the map follows its tangent at the nearer end. `inverse` does likewise.
double TargetMap::forward(double y) const {
  if (is_identity(*this)) return y;
  const double inside = std::max(low, std::min(y, high));
  const double power = power_of(*this);
  const double angle = std::asinh((inside - center) / scale);
  const double mapped = power == 0 ? angle : std::sinh(power * angle) / power;
  return y == inside ? mapped : mapped + (y - inside) / scale * slope_at(power, angle);
}

double TargetMap::inverse(double mapped) const {
  if (is_identity(*this) || std::isinf(mapped)) return mapped;
  const double power = power_of(*this);
  const auto angle_of = [&](double v) { return power == 0 ? v : std::asinh(power * v) / power; };
  const double y = center + scale * std::sinh(angle_of(mapped));
  if (!(y < low || y > high)) return y;
  const double end = y < low ? low : high;
  return end +
         scale * (mapped - forward(end)) / slope_at(power, std::asinh((end - center) / scale));
}

TargetTransform kind_of(const TargetMap& map) {
  return is_identity(map) ? TargetTransform::identity : map.kind;
}

Vector map_labels(const TargetMap& map, VectorView y) {
  if (is_identity(map)) return core::large_copy(y);
  Vector mapped = core::large_vector<double>(std::ssize(y));
  std::ranges::transform(y, mapped.begin(), [&](double label) { return map.forward(label); });
  return mapped;
}

double unmap_curved_end(const TargetMap& map, double offset, double end, double side) {
  constexpr double kRoom = 64 * std::numeric_limits<double>::epsilon();
  const double y = map.inverse(offset + end + side * kRoom * (std::abs(offset) + std::abs(end)));
  if (!std::isfinite(y)) return side * std::numeric_limits<double>::infinity();
  return y + side * kRoom * (std::abs(y) + std::abs(map.center));
}

double log_slope(const TargetMap& map, double y) {
  if (is_identity(map)) return 0;
  const double inside = std::max(map.low, std::min(y, map.high));
  return std::log(slope_at(power_of(map), std::asinh((inside - map.center) / map.scale))) -
         std::log(map.scale);
}

}  // namespace leaveout::conformal
