// What tuning for narrow intervals needs, whatever the model.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/statistics.hpp"

namespace leaveout::conformal {

// With fewer pilot rows than this, a comparison of widths is noise.
inline constexpr Index kLeastRowsToCompareWidths = 8;

// The textbook Huber threshold, in standard deviations: 95% efficient under normal noise.
inline constexpr double kUsualEpsilon = 1.345;

// Stands in for the quantile of the scores that sets an interval's half width. It is the mean of
// those from the 70% to the 95% quantile, which varies less on a small pilot.
inline double typical_radius(Vector scores) {
  std::ranges::sort(scores);
  const Index n = std::ssize(scores);
  const Index first = 70 * n / 100;
  return core::mean(VectorView(scores).subspan(first, std::max<Index>(1, 95 * n / 100 - first)));
}

// A standard deviation of values around `center` that outliers do not move: the median distance,
// scaled to suit normal data. If that is 0 it is the mean distance, and failing that `otherwise`.
inline double robust_spread(VectorView values, double center, double otherwise) {
  Vector sizes(values.size());
  std::ranges::transform(values, sizes.begin(), [&](double v) { return std::abs(v - center); });
  const double median = 1.4826 * core::median(sizes);
  const double spread = median > 0 ? median : core::mean(sizes);
  return spread > 0 && std::isfinite(spread) ? spread : otherwise;
}

// The same for labels, around their median. Constant labels give their size, or 1 if they are 0.
inline double label_spread(VectorView y) {
  const double center = core::median(y);
  return robust_spread(y, center, center != 0 ? std::abs(center) : 1);
}

// Multiplies `value` by `ratio`, at most `steps` times, while each step lowers `width()` by more
// than 0.5%; smaller gains are mostly the pilot's noise. If the first step fails, it divides
// instead. `best` is the current width, and while it is infinite every step is taken. Returns
// whether `value` moved.
template <class Width>
bool scale_while_narrower(double& value, double ratio, int steps, double& best,
                          const Width& width) {
  const double start = value;
  for (const double factor : {ratio, 1 / ratio}) {
    for (int step = 0; step < steps; ++step) {
      const double kept = value;
      value *= factor;
      const double found = width();
      if (!(found < 0.995 * best) && !std::isinf(best)) {
        value = kept;
        break;
      }
      best = found;
    }
    if (value != start) return true;
  }
  return false;
}

}  // namespace leaveout::conformal
