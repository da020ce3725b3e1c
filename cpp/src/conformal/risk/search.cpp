// A monotone loss needs no correction for trying many thresholds. Those whose risk is too high
// form one range, and if any of them passes then so does its end, which is one fixed threshold.
#include "conformal/risk/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/tails.hpp"

namespace leaveout::conformal {
namespace {

// For each row, it covers the rounding of that row's loss and of the target.
constexpr double kRoundingPerRow = 0x1p-51;

}  // namespace

double RiskTest::p_value(const RiskPoint& point) const {
  const auto rows = static_cast<double>(point.count);
  const double total = std::max(point.total - kRoundingPerRow * rows, 0.0);
  return is_binary ? core::binomial_at_most(std::ceil(total), rows, limit)
                   : core::hoeffding_bentkus(total, rows, limit);
}

bool RiskTest::passes(const RiskPoint& point) const {
  if (error_rate) return p_value(point) <= *error_rate;
  return point.total + 1 <= (limit + kRoundingPerRow) * static_cast<double>(point.count + 1);
}

Index RiskTest::rows_needed() const {
  return static_cast<Index>(std::ceil(core::bisect(0, 0x1p52, [&](double rows) {
    return passes({.count = static_cast<Index>(std::ceil(rows))});
  })));
}

std::optional<double> search_monotone(const RiskCurve& curve, LossTrend trend,
                                      VectorView thresholds, const RiskTest& test) {
  RiskCurve safest_first = thresholds.empty() ? curve : RiskCurve();
  for (const double threshold : thresholds) safest_first.push_back(point_at(curve, threshold));
  if (trend == LossTrend::rising) std::ranges::reverse(safest_first);
  const auto first_failure = std::ranges::partition_point(
      safest_first, [&](const RiskPoint& point) { return test.passes(point); });
  if (first_failure == safest_first.begin()) return std::nullopt;
  return (first_failure - 1)->threshold;
}

// Holm's procedure: the least p-value must pass δ over their number, the next δ over one fewer, and
// so on until one fails.
Vector search_by_holm(const RiskCurve& curve, VectorView thresholds, const RiskTest& test) {
  std::vector<std::pair<double, double>> by_p_value;
  for (const double threshold : thresholds) {
    by_p_value.emplace_back(test.p_value(point_at(curve, threshold)), threshold);
  }
  std::ranges::sort(by_p_value);
  Vector passing;
  auto remaining = static_cast<double>(by_p_value.size());
  for (const auto& [p_value, threshold] : by_p_value) {
    if (p_value * remaining > test.error_rate.value_or(0)) break;
    passing.push_back(threshold);
    remaining -= 1;
  }
  return passing;
}

}  // namespace leaveout::conformal
