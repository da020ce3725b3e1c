// Exact full conformal intervals for ridge and kernel ridge, from one fit.
//
// The fit minimises Σ (y_i − f(x_i))²/σ_i² + alpha·‖f‖². With residuals e_i, leverages h_i and
// cross-leverages c_ij, adding a test row (x_j, y) is a rank-one update, and for the score
// |residual|/√(1 − leverage) the set of labels that full conformal prediction keeps is the interval
//
//   ŷ_j ± √(1 + h_j) · k-th smallest of t_i·(√(1 + ρ_ij²) ∓ ρ_ij),
//   t_i = |e_i|/√(1 − h_i),   ρ_ij = sign(e_i)·c_ij/√((1 − h_i)(1 + h_j)).
//
// With a score offset δ, the score is |s − δ| for the signed score s = residual/√(1 − leverage),
// which suits skewed errors. Let s_i = e_i/√(1 − h_i), and f_ij = √(1 + ρ²) + ρ for ρ =
// sign(e_i)·ρ_ij. The test row's signed score v = (y − ŷ_j)/√(1 + h_j) moves row i's to (s_i −
// ρv)/√(1 + ρ²), which is slower than v itself. So the test row scores at most as much as row i
// exactly where v − δ lies between
//
//   a_ij = s_i/f_ij − δ   and   b_ij = −f_ij²·a_ij.
//
// All of these ranges hold 0, so the set is again one interval. Around ŷ_j + δ·√(1 + h_j), it
// extends √(1 + h_j) times the k-th smallest of max(a_ij, b_ij) upward, and as many times that of
// −min(a_ij, b_ij) downward. At a low level it need not hold ŷ_j.
//
// One side ranks the signed scores themselves, and ignores δ. The test row's meets row i's at
// v = s_i/f_ij, so the upper bound is ŷ_j + √(1 + h_j) times the k-th smallest of these, and the
// lower bound takes the k-th largest. The same labels are the points of distribution.hpp.
//
// A row that lies r > 1 times the scaling's reach away has its σ multiplied by r·min(r, 1000),
// whether it is a training or a test row. Its pull fades, and its own interval is that much wider.
//
// Each end is moved outward by 1e-7 of the width, and by more if the system is ill-conditioned, so
// that rounding loses no tied label. Where many rows make every ρ tiny, its effect is found in
// single precision, which provably takes at most a quarter of that room.
#pragma once

#include <vector>

#include "leaveout/conformal/calibration.hpp"
#include "leaveout/conformal/transforms.hpp"
#include "leaveout/execution.hpp"
#include "leaveout/linear_model.hpp"

namespace leaveout::conformal {

// The most training rows of a kernel without landmarks, whose memory grows with their square.
inline constexpr Index kMostExactKernelRows = 20'000;

// None of these may depend on a row that gives a score.
struct RidgeOptions {
  double alpha = 1;
  bool fit_intercept = true;
  Kernel kernel;
  Scaling scaling;
  TargetMap target;
  // δ, in the units of the signed score s = e/√(1 − h). The intervals use the score |s − δ|.
  // Nothing else depends on it.
  double score_offset = 0;
};

// Plain data that may be stored. Only fit_ridge should fill it.
struct RidgeFit {
  RidgeOptions options;
  // Per training row: its scaled columns, σ, e and 1 − h. Residuals are of the mapped y over σ.
  Matrix rows;
  Vector noise_scales;
  Vector residuals;
  Vector residual_variances;
  // Subtracted from the scaled columns and the mapped y, to keep their digits.
  Vector column_offsets;
  double target_offset = 0;
  // Whether the features are kernel values against all training rows.
  bool dual = false;
  // The inverse Cholesky factor of the system, and the solution in terms of the features.
  Matrix whitener;
  Vector coefficients;
  // Estimates that bound the rounding error: the condition number, and the mean size of y.
  double condition = 1;
  double target_size = 0;
  // False if the noise scales only weigh down far rows.
  bool noise_scales_given = true;
};

RidgeFit fit_ridge(MatrixView x, VectorView y, const RidgeOptions& options = {},
                   VectorView noise_scales = {}, const Execution& execution = {});

Vector predict(const RidgeFit& fit, MatrixView x, const Execution& execution = {});

// Each training row's prediction by the fit without it, given the labels that were fitted. A row
// that alone determines its own prediction gets the offset of y.
Vector leave_one_out_predictions(const RidgeFit& fit, VectorView y);

// Each training row's signed score e/√(1 − h). It is infinite for a row that alone determines its
// own prediction.
Vector training_scores(const RidgeFit& fit);

// The few training rows, if any, whose labels are over 100 times as far from the median as all
// others, which do not explain them. Each may widen every interval.
std::vector<Index> wild_labels(const RidgeFit& fit, VectorView y);

// For the linear kernel: the fit in the columns' own units, predicting the mapped y.
LinearModel linear_model(const RidgeFit& fit);

// An interval is infinite where its stratum has too few scores. Otherwise a test row costs about
// as much as two products with the whitener, after a pass over the training rows that prepared.hpp
// spares later calls. In the dual form, the last digits differ between up to four rows and more.
Matrix predict_interval(const RidgeFit& fit, MatrixView x, const IntervalRequest& request = {},
                        const Execution& execution = {});

}  // namespace leaveout::conformal
