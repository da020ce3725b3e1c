// Sort the rows by score and merge ties into groups. The diagram has a point (rows, positives) for
// the total up to each group, and the isotonic fit of a group is the slope under it of the
// diagram's lower convex hull.
//
// A positive test row just before group i shifts the points on its left by (−1, −1), as seen from
// those on its right. So moving it past one group moves one point. The hull's edge over the test
// row only ever advances to the right, and a stack holds the corners from that edge on. All points
// are whole numbers, so no comparison is rounded. p₀ is the same, with scores and labels reversed.
#include "conformal/probabilities/steps.hpp"

#include <algorithm>
#include <cstdint>

#include "core/radix_sort.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

struct Tally {
  std::int64_t rows = 0;
  std::int64_t positives = 0;
};

Tally operator-(Tally a, Tally b) { return {a.rows - b.rows, a.positives - b.positives}; }

bool turns_left(Tally first, Tally second, Tally third) {
  const Tally in = second - first;
  const Tally out = third - second;
  return in.rows * out.positives > in.positives * out.rows;
}

// The hull's leftmost corner is at the back.
void extend_to_the_left(std::vector<Tally>& hull, Tally point) {
  while (hull.size() >= 2 && !turns_left(point, hull.back(), hull[hull.size() - 2])) {
    hull.pop_back();
  }
  hull.push_back(point);
}

// For each place before, between and after the groups: the rows that a positive test row there is
// pooled with, itself included. `totals` starts at (0, 0).
std::vector<Tally> pools_of_a_positive(const std::vector<Tally>& totals) {
  constexpr Tally kTestRow{1, 1};
  std::vector<Tally> hull;
  for (Index i = std::ssize(totals) - 1; i >= 0; --i) extend_to_the_left(hull, totals[i]);
  extend_to_the_left(hull, totals[0] - kTestRow);
  std::vector<Tally> pools;
  core::reserve_large(pools, std::ssize(totals));
  for (Index i = 1; i < std::ssize(totals); ++i) {
    const Tally left = hull.back();
    const Tally right = hull[hull.size() - 2];
    pools.push_back(right - left);
    const Tally moved = totals[i] - kTestRow;
    if (!turns_left(left, moved, right)) continue;
    hull.pop_back();
    extend_to_the_left(hull, moved);
  }
  pools.push_back(kTestRow);
  return pools;
}

double quotient(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// Most scores change neither value. Without them, a search stays within the processor's cache.
VennAbersSteps without_flat_steps(const VennAbersSteps& all) {
  VennAbersSteps kept{.scores = {}, .lower = {all.lower[0]}, .upper = {all.upper[0]}};
  for (Index i = 0; i < std::ssize(all.scores); ++i) {
    if (all.lower[i + 1] == all.lower[i] && all.upper[i + 1] == all.upper[i]) continue;
    kept.scores.push_back(all.scores[i]);
    kept.lower.push_back(all.lower[i + 1]);
    kept.upper.push_back(all.upper[i + 1]);
  }
  return kept;
}

}  // namespace

VennAbersSteps venn_abers_steps(Vector negatives, Vector positives) {
  Vector spare;
  core::radix_sort(negatives, spare);
  core::radix_sort(positives, spare);
  const Index count = std::ssize(negatives) + std::ssize(positives);
  VennAbersSteps steps;
  for (Vector* part : {&steps.scores, &steps.lower, &steps.upper})
    core::reserve_large(*part, count + 1);
  std::vector<Tally> totals(1);
  core::reserve_large(totals, count + 1);
  for (Tally seen; seen.rows < count; totals.back() = seen) {
    const Index seen_negatives = seen.rows - seen.positives;
    const bool is_positive = seen_negatives == std::ssize(negatives) ||
                             (seen.positives < std::ssize(positives) &&
                              positives[seen.positives] < negatives[seen_negatives]);
    const double score = is_positive ? positives[seen.positives] : negatives[seen_negatives];
    if (steps.scores.empty() || score != steps.scores.back()) {
      steps.scores.push_back(score);
      totals.emplace_back();
    }
    seen = {seen.rows + 1, seen.positives + (is_positive ? 1 : 0)};
  }
  for (const Tally pool : pools_of_a_positive(totals)) {
    steps.upper.push_back(quotient(pool.positives, pool.rows));
  }
  // From the top down, with the negatives counted as positives.
  std::vector<Tally> mirrored;
  core::reserve_large(mirrored, std::ssize(totals));
  for (Index i = std::ssize(totals) - 1; i >= 0; --i) {
    const Tally above = totals.back() - totals[i];
    mirrored.push_back({above.rows, above.rows - above.positives});
  }
  for (const Tally pool : pools_of_a_positive(mirrored)) {
    steps.lower.push_back(quotient(pool.rows - pool.positives, pool.rows));
  }
  std::ranges::reverse(steps.lower);
  return without_flat_steps(steps);
}

}  // namespace leaveout::conformal
