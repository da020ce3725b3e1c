// Each row's loss at every threshold. As the threshold falls, a row's loss can change only where it
// reaches one of that row's own scores. Such a change is a *step*.
#pragma once

#include <vector>

#include "leaveout/conformal/risk.hpp"

namespace leaveout::conformal {

// A loss of NaN means that the row does not count, as one without a flag does not for precision.
struct LossStep {
  double score;
  Index row;
  double before;
  double after;
};

struct RowLosses {
  // With nothing flagged.
  Vector unflagged;
  // From the highest score down.
  std::vector<LossStep> steps;
  // Whether it is known, without looking at the rows, that each loss is 0 or 1.
  bool is_binary = false;
  // What these rows show. Empty if no loss moves.
  std::optional<LossTrend> trend = LossTrend::mixed;
};

std::optional<LossTrend> trend_of(const std::vector<LossStep>& steps);

RowLosses recall_losses(MatrixView scores, LabelFlags labels);
RowLosses precision_losses(MatrixView scores, LabelFlags labels);
RowLosses users_losses(MatrixView scores, const RowLoss& loss, const Execution& execution);

// Each row's loss when its scores from its own threshold up are flagged, checked for its range.
Vector ask_loss(MatrixView scores, const RowLoss& loss, VectorView thresholds);

// A user's losses this close are equal, and one this far outside [0, 1] is inside.
inline constexpr double kLossRounding = 1e-12;

}  // namespace leaveout::conformal
