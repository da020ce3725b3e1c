// What is proven about a threshold, in words.
#pragma once

#include "conformal/risk/losses.hpp"

namespace leaveout::conformal {

enum class RiskMetric { recall, precision, loss };

struct RiskClaim {
  RiskMetric metric = RiskMetric::loss;
  LossTrend trend = LossTrend::mixed;
  bool has_many_labels = false;
  bool passed = false;
};

Guarantee risk_guarantee(const RiskClaim& claim, const RiskOptions& options);

}  // namespace leaveout::conformal
