#include "conformal/risk/guarantee.hpp"

#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

std::string measured_quantity(const RiskClaim& claim) {
  if (claim.metric == RiskMetric::loss) return "the mean loss of new rows";
  if (claim.metric == RiskMetric::recall) {
    return claim.has_many_labels ? "the mean recall of new rows that have a true label"
                                 : "the recall on new rows";
  }
  return claim.has_many_labels ? "the mean precision of new rows that have a flag"
                               : "the precision on new rows";
}

std::string risk_statement(const RiskClaim& claim, const RiskOptions& options) {
  const bool is_loss = claim.metric == RiskMetric::loss;
  const std::string holds =
      core::join(measured_quantity(claim), " is at ", is_loss ? "most " : "least ", options.target);
  if (!options.confidence_level) return holds + ", on average over the calibration rows";
  // Flagging everything has a recall of 1, but the others promise nothing if no threshold passes.
  return core::join("with probability at least ", *options.confidence_level,
                    " over the calibration rows, ", holds,
                    claim.metric == RiskMetric::recall ? "" : " or no threshold passes");
}

}  // namespace

Guarantee risk_guarantee(const RiskClaim& claim, const RiskOptions& options) {
  const bool on_average = !options.confidence_level;
  Guarantee guarantee;
  if (!claim.passed && !on_average && claim.metric != RiskMetric::recall) {
    guarantee.statement = "nothing is proven, since no threshold passed";
    return guarantee;
  }
  guarantee.kind = GuaranteeKind::finite_sample;
  guarantee.statement = risk_statement(claim, options);
  std::vector<std::string>& assumed = guarantee.assumptions;
  assumed = {on_average ? "the calibration rows and a new row are exchangeable"
                        : "the calibration rows and new rows are independent draws from one "
                          "distribution",
             "the model never saw the calibration rows, and scores them as it scores new rows",
             "the metric and the other settings were not chosen by looking at these rows"};
  if (claim.trend == LossTrend::mixed && options.thresholds.empty()) {
    assumed.emplace_back("rows are in random order, or else this is also over the seed");
  }
  if (claim.metric != RiskMetric::loss) return guarantee;
  assumed.emplace_back("a row's loss lies from 0 to 1 and depends on no other row");
  if (claim.trend == LossTrend::mixed) return guarantee;
  const bool rises = claim.trend == LossTrend::rising;
  assumed.push_back(core::join("no row's loss ", rises ? "falls" : "rises",
                               " as the threshold rises, as none of these rows' does"));
  if (on_average) {
    assumed.push_back(core::join("with ", rises ? "everything" : "nothing",
                                 " flagged, no row's loss is above the target"));
  }
  return guarantee;
}

}  // namespace leaveout::conformal
