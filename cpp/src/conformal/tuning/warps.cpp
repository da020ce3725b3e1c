// A quantity's *knee* is a low quantile b of the sizes of its values, 0 left out. Then asinh(·/b)
// is a logarithm for nearly all of them, and still takes 0 and negative values.
#include "conformal/tuning/warps.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// It is 0 if all values are.
double find_knee(VectorView values) {
  Vector sizes;
  for (const double value : values) {
    if (value != 0) sizes.push_back(std::abs(value));
  }
  return sizes.empty() ? 0 : core::select(sizes, std::ssize(sizes) / 10);
}

double skewness(VectorView values) {
  Vector cubes = standardize(values, true);
  for (double& value : cubes) value *= value * value;
  return core::mean(cubes);
}

bool is_never_negative(VectorView values) {
  return std::ranges::all_of(values, [](double value) { return value >= 0; });
}

bool has_over_two_values(VectorView values) {
  const auto ends = std::ranges::minmax(values);
  return std::ranges::any_of(values, [&](double x) { return ends.min < x && x < ends.max; });
}

}  // namespace

Scaling warp_skewed_columns(const Pilot& pilot) {
  Scaling scaling = pilot.scaling;
  for (Index j = 0; j < pilot.x.cols(); ++j) {
    if (is_one_hot(pilot.variables, j)) continue;
    Vector values;
    for (Index i = 0; i < pilot.x.rows(); ++i) {
      if (!std::isnan(pilot.x(i, j))) values.push_back(pilot.x(i, j));
    }
    if (values.empty() || !is_never_negative(values)) continue;
    // A column that is 0 on the whole pilot is as skewed as can be, if it varies at all.
    const bool constant = std::ranges::max(values) == 0;
    if (!constant && !(skewness(values) > 1)) continue;
    const double knee = constant ? 1 : find_knee(values);
    for (double& value : values) value = std::asinh(value / knee);
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) continue;
    const Scaling own = fit_scaling({values.data(), std::ssize(values), 1});
    scaling.warp.resize(pilot.x.cols());
    scaling.warp[j] = knee;
    scaling.center[j] = own.center[0];
    scaling.scale[j] = own.scale[0];
    // A long tail is no longer far once its logarithm is taken.
    const double furthest = knee * std::sinh(own.center[0] + 8 * own.scale[0]);
    scaling.reach[j] = std::max(scaling.reach[j], furthest - scaling.fill[j]);
  }
  return scaling;
}

TargetMap fit_target_map(TargetTransform kind, VectorView y) {
  const TargetMap identity{.kind = TargetTransform::identity};
  if (kind == TargetTransform::identity || y.empty()) return identity;
  TargetMap map{.scale = find_knee(y), .kind = kind};
  if (kind == TargetTransform::asinh) {
    map.center = core::median(y);
    Vector deviations(y.size());
    std::ranges::transform(y, deviations.begin(),
                           [&](double v) { return std::abs(v - map.center); });
    map.scale = 3 * core::median(deviations);
  }
  // The map stops compressing labels beyond this margin. With heavy tails, the other rows lie far
  // beyond the pilot's, so asinh needs a wide one. For the other maps, that would let the interval
  // of an unusual row explode.
  const auto [low, high] = std::ranges::minmax(y);
  const double margin = (kind == TargetTransform::asinh ? 30 : 3) * (high - low);
  map.low = low - margin;
  map.high = high + margin;
  return std::isfinite(map.scale) && std::isfinite((map.high - map.low) / map.scale) ? map
                                                                                     : identity;
}

std::vector<TargetMap> plausible_maps(VectorView y) {
  constexpr Index kLeastRowsToCompare = 10;
  std::vector<TargetMap> maps = {fit_target_map(TargetTransform::identity, y)};
  // To a label with two values, every map is the same.
  if (std::ssize(y) < kLeastRowsToCompare || !has_over_two_values(y)) return maps;
  for (const auto kind : {TargetTransform::asinh, TargetTransform::sqrt, TargetTransform::log}) {
    if (kind != TargetTransform::asinh && !is_never_negative(y)) continue;
    const TargetMap map = fit_target_map(kind, y);
    if (kind_of(map) == kind) maps.push_back(map);
  }
  // The Jarque–Bera statistic, except that light tails count as normal.
  const auto oddness = [&](const TargetMap& map) {
    const Vector values = standardize(map_labels(map, y), true);
    double cubes = 0;
    double fourths = 0;
    for (const double value : values) {
      cubes += std::pow(value, 3) / std::ssize(y);
      fourths += std::pow(value, 4) / std::ssize(y);
    }
    return cubes * cubes + std::pow(std::max(fourths - 3, 0.0), 2) / 4;
  };
  std::iter_swap(maps.begin(), std::ranges::min_element(maps, {}, oddness));
  return maps;
}

}  // namespace leaveout::conformal
