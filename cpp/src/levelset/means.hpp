// Leave-one-out means of level sets, for listed candidates under a convex loss.
//
// Row i needs each candidate's total loss without that row, L₋ᵢ. Subtracting the row's loss from
// the total would let its label in through the rounding, so L₋ᵢ is built by additions alone. Rows
// are taken in blocks, and L₋ᵢ is the sum of all other blocks, plus the rows before i in its own
// block, plus those after it.
//
// No row needs a sort. Each candidate's value is added to the shell of the first tolerance that
// admits it, and running sums over the shells give every level set's mean.
//
// In this file a mixture (mixer.hpp) is one more candidate.
#pragma once

#include <vector>

#include "levelset/grid.hpp"
#include "levelset/mixer.hpp"

namespace leaveout::levelset {

inline constexpr Index kBlockRows = 32;

// The checked arguments of a fit. For densities, `y` holds zeros.
struct Listing {
  MatrixView predictions;
  VectorView y;
  Loss loss;
  Mixer mixer;
  double smoothing = 0;
  // Every loss, for Loss::custom only.
  Matrix custom_losses;

  // As read_row, with the mixtures and with the values' losses.
  double read(Index row, std::span<double> values, std::span<double> losses) const;
  // The same for the `kept` members only. `given` is room for a row of the predictions.
  void read_kept(Index row, std::span<const Index> kept, std::span<double> given,
                 std::span<double> values, std::span<double> losses) const;
};

struct Totals {
  // Each candidate's summed loss over each block of rows, and over all rows.
  Matrix of_blocks;
  Vector of_candidates;
  // What read_row returned for each row.
  Vector row_offsets;
  // The largest difference between two candidates' losses on one row.
  double spread = 0;
};
Totals add_up(const Listing& listing, const Execution& execution);

// A step is fixed + relative·(the least mean loss of the rows in use).
struct StepRule {
  double fixed = 0;
  double relative = 0;

  double step(double least_total, Index rows) const {
    return fixed + (rows > 0 ? relative * (least_total / rows) : 0);
  }
};

class LeftOutMeans {
 public:
  // `kept` lists, ascending, every candidate that can be in some row's level set.
  LeftOutMeans(const Listing& listing, const Totals& totals, std::vector<Index> kept,
               const Grid& grid, StepRule rule, int workers);

  // For the block that starts at row `first`: each tolerance's mean followed by their median, and
  // the row's step.
  void compute(Index first, View<double> means, std::span<double> steps, int worker);

 private:
  struct Scratch {
    Matrix values, losses, after;
    Vector given, before, sums, counts;
  };
  // Writes one row's means and their median, from the kept candidates' L₋ᵢ and values. Returns the
  // row's step.
  double combine(VectorView totals, VectorView values, std::span<double> means,
                 Scratch& scratch) const;

  const Listing& listing_;
  std::vector<Index> kept_;
  const Grid& grid_;
  StepRule rule_;
  // For each block, the kept candidates' totals over all other blocks.
  Matrix outside_;
  std::vector<Scratch> scratch_;
};

}  // namespace leaveout::levelset
