#include "core/bulk.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "core/statistics.hpp"

namespace leaveout::core {
namespace {

Index most_outside(Index count) { return 1 + count / 50; }

// The largest distance from the center that remains if as many values are wild as may be. A few
// distances say little about the tail, so theirs is raised. Overwrites `values`.
double find_unit(Vector& values, double center) {
  constexpr Index kLeastDistances = 4;
  for (double& value : values) value = std::abs(value - center);
  std::erase(values, 0.0);
  const Index count = std::ssize(values);
  if (count < kLeastDistances) return std::numeric_limits<double>::infinity();
  const Index rank = most_outside(count);
  std::ranges::partial_sort(values, values.begin() + rank + 1, std::greater{});
  constexpr double kEnoughDistances = 30;
  return values[rank] * std::max(1.0, kEnoughDistances / static_cast<double>(count));
}

// The distance of the furthest row below the last wide gap. It is at least 1.
double find_edge(Vector distances, double margin) {
  const Index count = std::min(most_outside(std::ssize(distances)) + 1, std::ssize(distances));
  std::ranges::partial_sort(distances, distances.begin() + count, std::greater{});
  double edge = 1;
  for (Index k = count - 1; k >= 0; --k) {
    if (k < count - 1 && distances[k] > margin * edge) break;
    edge = std::max(edge, distances[k]);
  }
  return edge;
}

}  // namespace

Bulk find_bulk(MatrixView x, double margin) {
  Bulk bulk;
  Vector distances(x.rows);
  Vector present;
  for (Index j = 0; j < x.cols; ++j) {
    present.clear();
    for (Index i = 0; i < x.rows; ++i) {
      if (std::isfinite(x(i, j))) present.push_back(x(i, j));
    }
    const double center = bulk.centers.emplace_back(median(present));
    const double unit = bulk.reach.emplace_back(find_unit(present, center));
    for (Index i = 0; i < x.rows; ++i) {
      const double distance = std::abs(x(i, j) - center) / unit;
      // NaN compares as false, so it leaves the first argument.
      distances[i] = std::max(distances[i], distance);
    }
  }
  const double edge = find_edge(distances, margin);
  for (double& reach : bulk.reach) reach *= margin * edge;
  for (Index i = 0; i < x.rows; ++i) {
    (distances[i] > edge ? bulk.outside : bulk.inside).push_back(i);
  }
  return bulk;
}

}  // namespace leaveout::core
