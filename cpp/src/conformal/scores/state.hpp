// What a SplitCalibration holds. band.hpp defines the words.
#pragma once

#include "conformal/scores/band.hpp"

namespace leaveout::conformal {

// All that is saved.
struct SplitScores {
  ConformityScore score = ConformityScore::absolute;
  // For each row, (y − high)/σ and (y − low)/σ on the label scale. The second is empty where it
  // would equal the first. A row without a prediction has ∞ and −∞, the worst for either side.
  Vector from_high;
  Vector from_low;
  std::vector<Index> strata;
  // False if `from_high` holds only sizes.
  bool is_signed = true;
  double typical_size = 0;
  // Empty, or one for each row.
  Vector weights;
};

struct SplitCalibration::State {
  explicit State(SplitScores scores);

  // The scores that one side ranks, ascending, where higher is worse.
  VectorView sorted(Index stratum, Side side) const;
  std::pair<const Calibration&, Tail> ranking(Side side) const;

  SplitScores given;
  // Of `from_high`, and if there is a `from_low`, of that and of the two-sided score.
  Calibration high;
  Calibration low;
  Calibration both;
};

}  // namespace leaveout::conformal
