// A regression's rows as z = [x, y, 1], with each column of x and y centred and scaled. The Gram
// matrix Σ z·zᵀ of a subsample holds all that least squares needs of it.
#pragma once

#include <vector>

#include "leaveout/voting/least_squares.hpp"

namespace leaveout::voting {

// Centring keeps a column's digits when it is squared, and scaling keeps the squares in range.
// Centres are medians of a few rows, which one wild value cannot spoil. Scales are powers of two,
// so they add no rounding error.
class Design {
 public:
  Design(MatrixView x, VectorView y);

  Index n_rows() const { return x_.rows; }
  Index n_features() const { return x_.cols; }
  // The length of z, and the same padded with zeros for the kernels.
  Index size() const { return x_.cols + 2; }
  Index width() const { return width_; }
  // y's unit is 2 to this power.
  int y_exponent() const { return exponents_.back(); }

  void require_finite() const;
  // Writes consecutive rows, and checks that they are finite.
  void write_block(Index first, Index count, double* z) const;
  // Writes `count` of the listed rows, from the list's entry `first` on.
  void write_rows(Rows rows, Index first, Index count, double* z) const;

  // The fit in the caller's units, from weights w for which w·z is the residual.
  LinearModel to_fit(VectorView weights) const;
  Vector to_weights(const LinearModel& fit) const;

 private:
  // No list means all rows. False if a value of x may not be finite.
  bool write(Rows rows, Index first, Index count, double* z) const;

  MatrixView x_;
  VectorView y_;
  Index width_;
  Vector centres_;
  Vector factors_;
  std::vector<int> exponents_;
};

bool is_finite(const LinearModel& fit);

// Whether the plan's votes are better summed in the pass over all rows than fetched afterwards.
bool votes_can_join_pass(const Design& design, const RovePlan& plan);

// Σ z·zᵀ over each subsample: row j holds a width × width matrix, of which the lower triangle
// counts. Given a plan whose votes can join the pass, rows for all of those follow.
Matrix subsample_grams(const Design& design, const Subsamples& subsamples,
                       const Execution& execution, const RovePlan* joining = nullptr);

}  // namespace leaveout::voting
