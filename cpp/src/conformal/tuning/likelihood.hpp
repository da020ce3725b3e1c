// The posterior of a kernel's parameters under a Gaussian process on the pilot.
//
// Kernel ridge predicts as a Gaussian process does, with alpha as the ratio of noise to amplitude.
// So the process's marginal likelihood, times priors that keep a small pilot from overfitting, can
// choose the kernel and alpha. For d variables, the covariance of the labels is
//
//   constant + amplitude·shape + rough·exp(−4r) + linear·xᵀx′/d + Σ w·exp(−|x − x′|/2) + noise·I.
//
// The shape is the Matérn, RBF or polynomial kernel, and r is the distance between two rows after
// each column is divided by its length scale. The rough, linear and additive terms are there only
// if the caller names no kernel. Each numeric column's w is an additive weight that all share,
// times a factor of its own, over its length scale. The parameters are the logarithms of these
// weights, factors and length scales, and each has a normal prior.
//
// The rows come in blocks that are taken to be independent, so the cost is linear in their number.
#pragma once

#include <vector>

#include "conformal/tuning/block.hpp"
#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

using RowLists = std::vector<std::vector<Index>>;

// Deals the rows out in turn, to as few blocks as are quick to invert.
RowLists deal_rows(Index count);

// What the process says of each row of each block, in order, given the rest of its block.
class LeaveOneOut {
 public:
  LeaveOneOut(const RowLists& blocks, std::vector<Matrix> inverses);

  // False if some block's covariance cannot be inverted.
  bool is_usable() const;
  const std::vector<Index>& rows() const { return rows_; }
  // 1/(C⁻¹)_ii, with C as in block.hpp. That is the error's variance over the amplitude.
  const Vector& variances() const { return variances_; }
  // Each label minus its prediction. There is a label for each of rows().
  Vector errors(VectorView labels) const;

 private:
  std::vector<Index> rows_;
  std::vector<Matrix> inverses_;
  Vector variances_;
};

class KernelLikelihood {
 public:
  // x is scaled. `length_spread` is the sd of the length scales' prior. The options must outlive
  // this.
  KernelLikelihood(MatrixView x, RowLists blocks, const TuningOptions& options,
                   double length_spread, const Execution& execution);

  // For labels too noisy to show each column's own curve.
  void drop_additive_part();
  // Moves the priors to suit labels that a trend was taken from, and these length scales. The
  // kernel loses its linear and additive parts, which the trend has.
  void center_on_residuals_of(const Kernel& kernel);

  const Vector& prior_centers() const { return centers_; }
  // The most probable parameters for these labels, searched from `start`. The search ends sooner
  // the larger its `impatience`.
  Vector maximize(VectorView y, Vector start, double impatience = 1);
  // Sets the kernel and alpha that the parameters stand for, with an alpha that a fit can solve
  // for.
  void describe(const Vector& parameters, RidgeOptions& model) const;
  // Its amplitude is that of standardised labels.
  Covariance covariance_at(const Vector& parameters) const;
  LeaveOneOut leave_one_out(const Vector& parameters);

  // Minus the log posterior, up to a constant, and its gradient, for standardised y.
  double evaluate(VectorView y, const Vector& parameters, Vector& gradient);

 private:
  void set_kernel(const Vector& parameters, RidgeOptions& model) const;
  void add_slopes(const BlockSlopes& slopes, double alpha, Vector& gradient) const;
  Index length_of(Index column) const;
  Index factor_of(Index column) const;

  const TuningOptions& options_;
  Execution execution_;
  std::vector<Index> variables_;
  Index n_variables_;
  std::vector<Index> additive_columns_;
  bool is_of_residuals_ = false;
  Vector centers_;
  Vector spreads_;
  RowLists rows_;
  std::vector<Block> blocks_;
  std::vector<BlockScratch> scratch_;
};

}  // namespace leaveout::conformal
