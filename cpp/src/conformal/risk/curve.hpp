// The summed loss of some rows at every threshold.
#pragma once

#include <functional>
#include <vector>

#include "conformal/risk/losses.hpp"

namespace leaveout::conformal {

// It holds from its threshold down to, but not at, that of the next point.
struct RiskPoint {
  double threshold = 0;
  double total = 0;
  // The rows that count.
  Index count = 0;
};

// From +∞, which flags nothing, down through each distinct score that has a step.
using RiskCurve = std::vector<RiskPoint>;

// Of the rows that `takes` accepts, or of all.
RiskCurve risk_curve(const RowLosses& losses, const std::function<bool(Index row)>& takes = {});

// The total and count at any threshold.
RiskPoint point_at(const RiskCurve& curve, double threshold);

}  // namespace leaveout::conformal
