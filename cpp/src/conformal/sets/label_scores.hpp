// Scores the labels of one row from its probabilities. set_calibration.hpp defines the scores.
#pragma once

#include <span>
#include <vector>

#include "leaveout/conformal/set_calibration.hpp"

namespace leaveout::conformal {

inline bool needs_draws(SetScore score) {
  return score == SetScore::aps || score == SetScore::raps;
}

// Checks all but the probabilities' values. The options must be complete, as a State's are.
void require_class_outputs(const SetOptions& options, const ClassOutputs& outputs);
void require_probabilities(const ClassOutputs& outputs, Index row);

// Of the label in this column, in one pass over the row.
double score_of_column(const SetOptions& options, const ClassOutputs& outputs, Index row,
                       Index column);

// Scores every class for test rows, less the tolerance for ties. Each thread needs its own.
class TrialScorer {
 public:
  // A score above `limit` may be given as +∞, which saves ranking the unlikely labels. The result
  // lasts until the next call.
  VectorView score(const SetOptions& options, const ClassOutputs& outputs, Index row, double limit);

 private:
  struct Candidate {
    double probability;
    Index column;
  };

  void score_by_rank(const SetOptions& options, const ClassOutputs& outputs, Index row,
                     double limit);

  Vector scores_;
  std::vector<Candidate> candidates_;
};

}  // namespace leaveout::conformal
