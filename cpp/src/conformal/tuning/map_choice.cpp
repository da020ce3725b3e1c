// The kernel is tuned roughly on the first map. Its one inverse then gives leave-one-out errors for
// the labels under every map, and the kernel's tuning is finished on the best of them.
//
// Two things speak for a map: narrow leave-one-out intervals in the units of y, which is the aim
// but rests on the few largest errors, and a high likelihood of y, which all rows inform. A map's
// *cost* is a weighted mean of the logarithm of that width and of minus the log likelihood per row.
#include "conformal/tuning/map_choice.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/target_map.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

struct Verdict {
  double cost = kInfinity;
  // In units of the mapped y, for rows whose variance is 1.
  double shift = 0;
};

// The leave-one-out intervals of labels under one map.
class Trial {
 public:
  Trial(const LeaveOneOut& left_out, const TargetMap& map, VectorView y)
      : map_(map), centers_(map_labels(map, y)) {
    const double mean = core::mean(centers_);
    Vector centered = centers_;
    for (double& label : centered) label -= mean;
    scores_ = left_out.errors(centered);
    double squares = 0;
    for (Index i = 0; i < std::ssize(y); ++i) {
      centers_[i] -= scores_[i];
      deviations_.push_back(std::sqrt(left_out.variances()[i]));
      scores_[i] /= deviations_[i];
      squares += scores_[i] * scores_[i] / std::ssize(y);
      surprise_ -= log_slope(map, y[i]) / std::ssize(y);
    }
    noise_ = std::sqrt(squares);
    surprise_ += std::log(noise_);
  }

  // Shifts are tried in steps of the noise's size. Each pays a penalty, since the pilot is small.
  Verdict judge(bool shifts) const {
    Verdict best;
    if (!(noise_ > 0 && std::isfinite(surprise_))) return best;
    const double penalty_per_step = 0.12 / std::sqrt(std::ssize(scores_));
    for (int step = shifts ? -6 : 0; step <= (shifts ? 3 : 0); ++step) {
      const double shift = 0.1 * step * noise_;
      const double log_width = std::log(mean_width(shift)) + penalty_per_step * std::abs(step);
      const double cost = 0.75 * log_width + 0.25 * surprise_;
      if (cost < best.cost) best = {cost, shift};
    }
    return best;
  }

 private:
  // The radius is the mean of those for the levels from 80% to 97%.
  double mean_width(double shift) const {
    const Index n = std::ssize(scores_);
    Vector sizes(n);
    std::ranges::transform(scores_, sizes.begin(), [&](double s) { return std::abs(s - shift); });
    core::select(sizes, 80 * n / 100);
    const std::span<double> upper = std::span(sizes).subspan(80 * n / 100);
    const Index count = std::max<Index>(1, 97 * n / 100 - 80 * n / 100);
    core::select(upper, count - 1);
    const double radius = core::mean(upper.first(count));
    double total = 0;
    for (Index i = 0; i < n; ++i) {
      total += map_.inverse(centers_[i] + deviations_[i] * (shift + radius)) -
               map_.inverse(centers_[i] + deviations_[i] * (shift - radius));
    }
    return total / static_cast<double>(n);
  }

  TargetMap map_;
  Vector centers_;
  Vector deviations_;
  Vector scores_;
  double noise_ = 0;
  double surprise_ = 0;
};

}  // namespace

Tuned tune_with_maps(KernelLikelihood& likelihood, VectorView y, std::span<const TargetMap> maps,
                     bool shifts, Vector start, RidgeOptions& model) {
  constexpr double kRoughImpatience = 5;
  constexpr Index kLeastRowsToShift = 20;
  shifts = shifts && std::ssize(y) >= kLeastRowsToShift;
  model.target = maps.front();
  Vector parameters = std::move(start);
  if (maps.size() > 1) {
    parameters = likelihood.maximize(map_labels(model.target, y), parameters, kRoughImpatience);
    const LeaveOneOut left_out = likelihood.leave_one_out(parameters);
    const Vector labels = core::gather<double>(y, left_out.rows());
    const auto cost = [&](const TargetMap& map) {
      return Trial(left_out, map, labels).judge(shifts).cost;
    };
    if (left_out.is_usable()) model.target = *std::ranges::min_element(maps, {}, cost);
  }
  parameters = likelihood.maximize(map_labels(model.target, y), std::move(parameters));
  likelihood.describe(parameters, model);
  const LeaveOneOut left_out = likelihood.leave_one_out(parameters);
  if (!left_out.is_usable()) return {std::move(parameters), kInfinity};
  const Trial trial(left_out, model.target, core::gather<double>(y, left_out.rows()));
  const Verdict verdict = trial.judge(shifts);
  // Ridge's score e/√(1 − h) is the error over √(variance/alpha).
  model.score_offset = verdict.shift * std::sqrt(model.alpha);
  return {std::move(parameters), verdict.cost};
}

}  // namespace leaveout::conformal
