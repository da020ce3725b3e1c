// Each step takes a row's old loss out of the sum and puts its new one in. The sum is compensated,
// so that millions of steps leave no drift that could move a threshold.
#include "conformal/risk/curve.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

class RunningLoss {
 public:
  // `sign` is 1 to add a row and −1 to remove it.
  void change(double loss, int sign) {
    if (std::isnan(loss)) return;
    count_ += sign;
    const double term = sign * loss;
    const double next = sum_ + term;
    const double taken = next - sum_;
    lost_ += (sum_ - (next - taken)) + (term - taken);
    sum_ = next;
  }

  RiskPoint at(double threshold) const { return {threshold, std::max(sum_ + lost_, 0.0), count_}; }

 private:
  double sum_ = 0;
  double lost_ = 0;
  Index count_ = 0;
};

}  // namespace

RiskCurve risk_curve(const RowLosses& losses, const std::function<bool(Index row)>& takes) {
  RunningLoss running;
  for (Index i = 0; i < std::ssize(losses.unflagged); ++i) {
    if (!takes || takes(i)) running.change(losses.unflagged[i], 1);
  }
  RiskCurve curve;
  core::reserve_large(curve, std::ssize(losses.steps) + 1);
  curve.push_back(running.at(kInfinity));
  for (const LossStep& step : losses.steps) {
    if (takes && !takes(step.row)) continue;
    running.change(step.before, -1);
    running.change(step.after, 1);
    if (step.score == curve.back().threshold) curve.pop_back();
    curve.push_back(running.at(step.score));
  }
  return curve;
}

RiskPoint point_at(const RiskCurve& curve, double threshold) {
  const auto below = std::ranges::partition_point(
      curve, [&](const RiskPoint& point) { return point.threshold >= threshold; });
  return {threshold, (below - 1)->total, (below - 1)->count};
}

}  // namespace leaveout::conformal
