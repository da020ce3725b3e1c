// Tests whether new rows come from the same source as some clean ones.
//
// A detector is fitted on one part of the clean rows and scores the other n, a higher score being
// stranger. Test row j gets
//
//   p_j = (1 + number of clean rows that score at least as high as row j) / (n + 1).
//
// An inlier has P(p_j ≤ t) ≤ t. Although the p-values share their clean rows, select_rows of
// selection.hpp keeps the false discovery rate within its level (Bates and others).
#pragma once

#include <memory>
#include <span>

#include "leaveout/execution.hpp"
#include "leaveout/guarantee.hpp"

namespace leaveout::conformal {

// Scores may be infinite. `epsilon` is that of the detector's floating-point type, as in
// rounding.hpp; a tie counts for the test row being an inlier.
Vector outlier_p_values(VectorView clean_scores, VectorView test_scores, double epsilon = 0,
                        const Execution& execution = {});

Guarantee outlier_guarantee();

// A detector that needs no settings: a row's score is its mean distance to the 5 nearest of the
// rows that it was built from. A column's unit is its standard deviation or, if larger, a third of
// its range, and NaN stands for its median. The search reads about 2,000 rows at most, so among
// more rows of many columns it may miss a neighbor.
//
// It never changes, so several threads may use it at once.
class NeighborDetector {
 public:
  // Columns that share a number in `variables` are one category, one-hot encoded, and keep their
  // scale. Empty means that each column is its own variable.
  explicit NeighborDetector(MatrixView x, std::span<const Index> variables = {},
                            const Execution& execution = {});

  Vector scores(MatrixView x, const Execution& execution = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace leaveout::conformal
