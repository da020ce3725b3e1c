// Checks a request, refuses what has no proof, and picks the search that suits the loss.
#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/risk/guarantee.hpp"
#include "conformal/risk/search.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kCurvePoints = 1000;

void require_risk_options(const RiskOptions& options) {
  core::require_fraction("target", options.target);
  if (options.confidence_level)
    core::require_fraction("confidence_level", *options.confidence_level);
  core::require_no_nan("thresholds", options.thresholds);
}

// Thresholds that pass are right together, so the rows may choose among them.
double choose_passing(const Vector& passing, const RowLosses& losses, const RiskCurve& curve,
                      RiskMetric metric) {
  if (metric != RiskMetric::loss || losses.trend == LossTrend::falling)
    return std::ranges::min(passing);
  if (losses.trend != LossTrend::mixed) return std::ranges::max(passing);
  return std::ranges::min(passing, {}, [&](double at) { return point_at(curve, at).total; });
}

std::optional<double> search(const RowLosses& losses, const RiskCurve& curve, const RiskTest& test,
                             const RiskClaim& claim, const RiskOptions& options) {
  Vector thresholds = options.thresholds;
  std::ranges::sort(thresholds, std::greater{});
  thresholds.erase(std::unique(thresholds.begin(), thresholds.end()), thresholds.end());
  if (claim.trend != LossTrend::mixed) return search_monotone(curve, claim.trend, thresholds, test);
  const Vector passing =
      thresholds.empty()
          ? search_by_walks(losses, options.seed, claim.metric == RiskMetric::loss, test)
          : search_by_holm(curve, thresholds, test);
  if (passing.empty()) return std::nullopt;
  return choose_passing(passing, losses, curve, claim.metric);
}

double estimate_at(const RiskPoint& point, RiskMetric metric) {
  if (point.count == 0) return kNotANumber;
  const double risk = point.total / static_cast<double>(point.count);
  return metric == RiskMetric::loss ? risk : 1 - risk;
}

// Evenly spaced points, the two ends and the chosen threshold. The first point, at +∞, is left out.
void add_curve(const RiskCurve& curve, RiskMetric metric, RiskThreshold& result) {
  const Index last = std::ssize(curve) - 1;
  const Index spacing = 1 + last / kCurvePoints;
  for (Index k = last; k >= 1; --k) {
    if (k != 1 && (last - k) % spacing != 0 && curve[k].threshold != result.threshold) continue;
    result.curve_thresholds.push_back(curve[k].threshold);
    result.curve_estimates.push_back(estimate_at(curve[k], metric));
  }
}

double share_flagged(MatrixView scores, double threshold) {
  Index flags = 0;
  for (Index i = 0; i < scores.rows; ++i) {
    for (const double score : scores.row(i)) flags += score >= threshold ? 1 : 0;
  }
  return static_cast<double>(flags) / static_cast<double>(scores.rows * scores.cols);
}

// `trend` is the one that the proof rests on.
RiskThreshold control(MatrixView scores, const RowLosses& losses, RiskMetric metric,
                      LossTrend trend, const RiskOptions& options, const Execution& execution) {
  RiskTest test{.limit = metric == RiskMetric::loss ? options.target : 1 - options.target,
                .is_binary = losses.is_binary};
  if (options.confidence_level) test.error_rate = 1 - *options.confidence_level;
  core::checkpoint(execution);
  const RiskCurve curve = risk_curve(losses);
  core::checkpoint(execution);
  RiskClaim claim{metric, trend, scores.cols > 1};
  const std::optional<double> found = search(losses, curve, test, claim, options);
  RiskThreshold result;
  result.passed = claim.passed = found.has_value();
  result.threshold = found.value_or(trend == LossTrend::rising ? -kInfinity : kInfinity);
  result.estimate = estimate_at(point_at(curve, result.threshold), metric);
  result.flagged_share = share_flagged(scores, result.threshold);
  result.rows_needed = test.rows_needed();
  add_curve(curve, metric, result);
  result.guarantee = risk_guarantee(claim, options);
  return result;
}

// Rows that happen to show a direction would spend all of δ on it, whichever it is. The proof on
// average has no other way, and there a monotone loss is an assumption.
LossTrend trend_for_proof(const RowLosses& losses, const RiskOptions& options) {
  if (!options.monotone) {
    return options.confidence_level ? LossTrend::mixed : losses.trend.value_or(LossTrend::rising);
  }
  const LossTrend given = *options.monotone;
  core::require(given == LossTrend::mixed || given == losses.trend.value_or(given),
                "monotone says that the loss is ",
                given == LossTrend::rising ? "rising" : "falling", ", but some row's ",
                given == LossTrend::rising ? "falls" : "rises",
                " as the threshold rises; correct it, or leave it out");
  return given;
}

// The proof on average needs an end that is safe for every row, to fall back on.
void require_provable_on_average(MatrixView scores, const RowLoss& loss, LossTrend trend,
                                 double target) {
  constexpr std::string_view kRemedy =
      ", so nothing can be proven on average; give a confidence_level, such as 0.9";
  core::require(trend != LossTrend::mixed,
                "the loss both rises and falls with the threshold on these rows", kRemedy);
  const bool rises = trend == LossTrend::rising;
  const Vector least = ask_loss(scores, loss, Vector(scores.rows, rises ? -kInfinity : kInfinity));
  for (Index i = 0; i < scores.rows; ++i) {
    core::require(least[i] <= target, "the loss of row ", i, " is ", least[i], " even with ",
                  rises ? "everything" : "nothing", " flagged, which is above target=", target,
                  kRemedy);
  }
}

// The steps were found with a threshold for each row, which is sound only if rows do not interact.
void require_row_by_row(MatrixView scores, const RowLoss& loss, const RiskThreshold& result) {
  double total = 0;
  for (const double value : ask_loss(scores, loss, Vector(scores.rows, result.threshold))) {
    total += value;
  }
  core::require(std::abs(total / static_cast<double>(scores.rows) - result.estimate) <= 1e-7,
                "the loss of a row depends on the flags of other rows, or on chance; make it a "
                "function of that row's labels and flags alone");
}

}  // namespace

RiskThreshold control_recall(MatrixView scores, LabelFlags labels, const RiskOptions& options,
                             const Execution& execution) {
  require_risk_options(options);
  return control(scores, recall_losses(scores, labels), RiskMetric::recall, LossTrend::rising,
                 options, execution);
}

RiskThreshold control_precision(MatrixView scores, LabelFlags labels, const RiskOptions& options,
                                const Execution& execution) {
  require_risk_options(options);
  core::require(
      options.confidence_level.has_value(),
      "precision may both rise and fall with the threshold, so nothing can be proven on "
      "average; give a confidence_level, such as 0.9, or control the share of wrong picks "
      "in a batch with conformal selection (ConformalSelector)");
  return control(scores, precision_losses(scores, labels), RiskMetric::precision, LossTrend::mixed,
                 options, execution);
}

RiskThreshold control_loss(MatrixView scores, const RowLoss& loss, const RiskOptions& options,
                           const Execution& execution) {
  require_risk_options(options);
  const RowLosses losses = users_losses(scores, loss, execution);
  const LossTrend trend = trend_for_proof(losses, options);
  core::checkpoint(execution);
  if (!options.confidence_level) require_provable_on_average(scores, loss, trend, options.target);
  RiskThreshold result = control(scores, losses, RiskMetric::loss, trend, options, execution);
  // The highest threshold suits a flat loss of either direction, but the fallback does not.
  core::require(result.passed || trend == LossTrend::mixed || losses.trend || options.monotone,
                "no threshold passes and the loss is the same at all of them on these rows, so its "
                "safe end is unknown; say whether it is \"rising\" or \"falling\" with monotone");
  core::checkpoint(execution);
  require_row_by_row(scores, loss, result);
  return result;
}

}  // namespace leaveout::conformal
