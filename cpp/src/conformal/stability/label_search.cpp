// The search first tries a grid of nine labels, from two radii below the centre to two above. From
// the outermost label that was kept on each side, it walks outward in steps that double until a
// label is rejected, and then bisects between the last kept label and that one. It returns the
// rejected side of the final gap, so stopping early only widens the interval.
#include "conformal/stability/label_search.hpp"

#include <cmath>
#include <vector>

#include "conformal/calibration/strata.hpp"

namespace leaveout::conformal {
namespace {

// The grid has this many labels on each side of the centre, this many radii apart.
constexpr int kGridSteps = 4;
constexpr double kGridSpacing = 0.5;
// A set that outlasts this many doublings counts as unbounded.
constexpr int kDoublings = 20;
constexpr int kBisections = 10;

using Keeps = std::function<bool(double)>;

double bisect(const Keeps& keeps, double inside, double outside) {
  for (int k = 0; k < kBisections; ++k) {
    const double middle = inside / 2 + outside / 2;
    if (keeps(middle)) {
      inside = middle;
    } else {
      outside = middle;
    }
  }
  return outside;
}

// A rejected label just beyond the kept ones, from `inside` in the direction of `step`.
double find_edge(const Keeps& keeps, double inside, double step) {
  for (int k = 0; k < kDoublings; ++k) {
    const double next = inside + step;
    if (!std::isfinite(next)) return next;
    if (!keeps(next)) return bisect(keeps, inside, next);
    inside = next;
    step *= 2;
  }
  return std::copysign(kInfinity, step);
}

}  // namespace

Hull search_labels(const Keeps& keeps, double center, double radius) {
  if (std::isinf(radius)) return {-kInfinity, kInfinity};
  std::vector<double> kept;
  for (int k = -kGridSteps; k <= kGridSteps; ++k) {
    const double label = center + radius * (k * kGridSpacing);
    if (keeps(label)) kept.push_back(label);
  }
  if (kept.empty()) return {center, center};
  const double step = radius * kGridSpacing;
  return {find_edge(keeps, kept.front(), -step), find_edge(keeps, kept.back(), step)};
}

}  // namespace leaveout::conformal
