// Which thresholds pass, and the best of those.
#pragma once

#include <optional>

#include "conformal/risk/curve.hpp"

namespace leaveout::conformal {

// What one threshold must show.
struct RiskTest {
  // α, the greatest risk allowed.
  double limit = 0;
  // δ. Without it, the risk is controlled on average.
  std::optional<double> error_rate;
  bool is_binary = false;

  // Against "the risk is at least the limit", for a threshold that was fixed beforehand.
  double p_value(const RiskPoint& point) const;
  // With all of δ, or on average.
  bool passes(const RiskPoint& point) const;
  // The fewest rows that pass with no loss at all.
  Index rows_needed() const;
};

// `thresholds` are distinct and in descending order.

// For a loss that rises or falls. Empty `thresholds` means all. Gives the boldest that passes, if
// any.
std::optional<double> search_monotone(const RiskCurve& curve, LossTrend trend,
                                      VectorView thresholds, const RiskTest& test);

// For any loss, these give all thresholds that pass: among fixed ones, and among all.
Vector search_by_holm(const RiskCurve& curve, VectorView thresholds, const RiskTest& test);
// With `may_walk_up`, a loss that rises on the pilot is tested toward higher thresholds.
Vector search_by_walks(const RowLosses& losses, std::uint64_t seed, bool may_walk_up,
                       const RiskTest& test);

}  // namespace leaveout::conformal
