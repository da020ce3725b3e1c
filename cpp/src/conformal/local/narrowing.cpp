// Each of the three numbers in turn takes the value on a short grid that gives the left-out rows
// the narrowest intervals, at levels around 90%. A change must gain a little more than noise would.
#include "conformal/local/narrowing.hpp"

#include <cmath>

#include "conformal/features/target_map.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

double mean_width(std::span<const LeftOut> rows, VectorView stretches, const LabelUnits& units,
                  const Narrowing& narrowing) {
  const Index n = std::ssize(rows);
  Vector above(n);
  Vector below(n);
  Vector scores(n);
  for (Index i = 0; i < n; ++i) {
    const LogScales scales = narrowing.apply(rows[i].scales, stretches[i]);
    above[i] = std::exp(scales.size + scales.tilt);
    below[i] = std::exp(scales.size - scales.tilt);
    scores[i] = std::max(rows[i].error / above[i], -rows[i].error / below[i]);
  }
  // The mean of the thresholds for the levels from 84% to 96%.
  core::select(scores, 96 * n / 100);
  core::select(std::span(scores).first(96 * n / 100), 84 * n / 100);
  const double threshold = core::mean(VectorView(scores).subspan(84 * n / 100, 12 * n / 100));
  double total = 0;
  for (Index i = 0; i < n; ++i) {
    total += units.to_y(rows[i].center + threshold * above[i]) -
             units.to_y(rows[i].center - threshold * below[i]);
  }
  return total / static_cast<double>(n);
}

}  // namespace

double LabelUnits::log_stretch(double label) const {
  return kind_of(map) == TargetTransform::identity
             ? 0
             : -log_slope(map, to_y(label)) - std::log(map.scale);
}

Narrowing choose_narrowing(std::span<const LeftOut> rows, const LabelUnits& units, bool flattens) {
  constexpr Index kLeastRows = 100;
  Narrowing best;
  if (std::ssize(rows) < kLeastRows) return best;
  Vector stretches;
  for (const LeftOut& row : rows) stretches.push_back(units.log_stretch(row.center));
  double least = mean_width(rows, stretches, units, best);
  // Steps on in one direction while that pays.
  const auto search = [&](double Narrowing::* number, double step, int most_steps) {
    for (int k = 0; k < most_steps; ++k) {
      Narrowing trial = best;
      trial.*number += step;
      const double width = mean_width(rows, stretches, units, trial);
      if (!(width < 0.998 * least)) return;
      best = trial;
      least = width;
    }
  };
  search(&Narrowing::lean, -0.07, 8);
  search(&Narrowing::lean, 0.07, 8);
  search(&Narrowing::levelling, 0.25, 3);
  if (flattens) search(&Narrowing::flattening, 0.1, 3);
  return best;
}

}  // namespace leaveout::conformal
