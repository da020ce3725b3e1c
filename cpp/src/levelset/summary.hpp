// Computes the oracle bound that leaveout/levelset/sets.hpp derives, and the rest of a Summary.
#pragma once

#include <vector>

#include "levelset/grid.hpp"

namespace leaveout::levelset {

// Candidates of one total loss.
struct Level {
  double loss;
  Index count;
};

// What a fit has measured, from which its Summary follows.
struct Evidence {
  Index rows = 0;
  Index candidates = 0;
  // Ascending, and complete up to the largest tolerance plus the spread.
  std::vector<Level> levels;
  bool by_vote = false;
  // Δ, the most by which two candidates' losses differ on one row.
  double spread = 1;
  // The step of new rows, and the range of the left-out rows' steps.
  double step = 1;
  double least_step = 1;
  double greatest_step = 1;
  // The total that was taken off the losses to make them non-negative.
  double offset = 0;
  // Sums over rows.
  double loo_loss = 0;
  Vector tolerance_losses;
  // The terms of loo_loss + offset. Votes need none, as each is 0 or 1.
  Vector row_losses;
};

Summary summarise(const Grid& grid, const Evidence& evidence);

// Summary::loo_standard_error, from the rows' losses.
double standard_error_of_mean(VectorView losses);

// Turns bounds on each tolerance's total loss into a bound on the total loss of their median.
double median_bound(Vector bounds);

// An upper limit on the relative rounding error of a total over rows.
inline double summation_error(Index rows) { return 0x1p-50 * (rows + 64); }

}  // namespace leaveout::levelset
