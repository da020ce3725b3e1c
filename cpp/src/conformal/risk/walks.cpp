// Tests a risk that may rise and fall, such as precision, at every threshold.
//
// A random tenth of the rows, the *pilot*, chooses a few thresholds as *starts* and shares δ among
// them. For the other rows, which alone are tested, these are fixed beforehand, on whatever scale
// the scores are and however they tie. A *walk* goes down from a start through every threshold
// until one fails. If it reaches the next start, it adds that start's share to its own.
//
// Why this is valid: below each start there is a first threshold whose risk is too high, and it
// does not depend on the tested rows. No walk reaches a bad threshold without passing one of these.
// Each is tested with at most the shares of the starts that it belongs to, and those sum to δ.
// The same holds upward, and the pilot alone chooses the direction.
#include <algorithm>
#include <cmath>
#include <iterator>

#include "conformal/risk/search.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kRowsPerPilotRow = 10;

// A start where the pilot shows that a walk would fail at once would waste its share.
bool is_promising(const RiskPoint& pilot, Index rows_needed, double limit) {
  const auto rows = static_cast<double>(pilot.count);
  const double deviation = std::sqrt(rows * limit * (1 - limit));
  return pilot.count * (kRowsPerPilotRow - 1) >= rows_needed &&
         pilot.total <= rows * limit + deviation;
}

// Each gets an equal share, and some may repeat. They lie at ranks of the pilot's scores that grow
// by half, since a threshold that passes may flag a handful of rows or most of them.
Vector choose_starts(const RowLosses& losses, const std::vector<bool>& in_pilot,
                     const RiskTest& test) {
  const RiskCurve pilot = risk_curve(losses, [&](Index row) { return in_pilot[row]; });
  const Index rows_needed = test.rows_needed();
  const auto best =
      std::ranges::min_element(pilot, {}, [&](const RiskPoint& at) { return test.p_value(at); });
  Vector starts = {best->threshold};
  Index rank = 0;
  Index next_rank = 1;
  for (const LossStep& step : losses.steps) {
    if (!in_pilot[step.row]) continue;
    if (++rank < next_rank) continue;
    next_rank += std::max<Index>(1, rank / 2);
    if (is_promising(point_at(pilot, step.score), rows_needed, test.limit)) {
      starts.push_back(step.score);
    }
  }
  std::ranges::sort(starts, std::greater{});
  return starts;
}

bool rises_on_pilot(const RowLosses& losses, const std::vector<bool>& in_pilot) {
  std::vector<LossStep> steps;
  std::ranges::copy_if(losses.steps, std::back_inserter(steps),
                       [&](const LossStep& step) { return in_pilot[step.row]; });
  return trend_of(steps) == LossTrend::rising;
}

}  // namespace

Vector search_by_walks(const RowLosses& losses, std::uint64_t seed, bool may_walk_up,
                       const RiskTest& test) {
  const Index n_rows = std::ssize(losses.unflagged);
  std::vector<bool> in_pilot(n_rows);
  for (const Index row :
       core::Random(seed).subset(n_rows, core::ceil_div(n_rows, kRowsPerPilotRow))) {
    in_pilot[row] = true;
  }
  Vector starts = choose_starts(losses, in_pilot, test);
  const RiskCurve curve = risk_curve(losses, [&](Index row) { return !in_pilot[row]; });

  // The starts and the curve's points, from the top down.
  Vector stops = starts;
  core::reserve_large(stops, std::ssize(starts) + std::ssize(curve));
  for (const RiskPoint& point : curve) stops.push_back(point.threshold);
  std::inplace_merge(stops.begin(), stops.begin() + std::ssize(starts), stops.end(),
                     std::greater{});

  if (may_walk_up && rises_on_pilot(losses, in_pilot)) {
    std::ranges::reverse(starts);
    std::ranges::reverse(stops);
  }

  const double share = test.error_rate.value_or(0) / static_cast<double>(starts.size());
  auto next_start = starts.begin();
  double level = 0;
  Vector passing;
  for (const double threshold : stops) {
    for (; next_start != starts.end() && *next_start == threshold; ++next_start) level += share;
    if (level > 0 && test.p_value(point_at(curve, threshold)) <= level) {
      passing.push_back(threshold);
    } else {
      level = 0;
    }
  }
  return passing;
}

}  // namespace leaveout::conformal
