// All that exact intervals need of a fit before any test row is known.
//
// leaveout/conformal/exact_huber.hpp gives the method, and problem.hpp the folder's words. The
// files of the walk also use these:
//
//   side       0 for a row inside, whose residual is within ±ε, and otherwise its residual's sign.
//   hessian    Λ + Σ x_i·x_iᵀ over the rows inside at the start. M means this matrix here.
//   variance   1 − h, for ridge's leverage h without a test row.
//   doubt      An estimate of relative rounding error. Training scores are raised by it.
//   slack      The same for the absolute error of a residual.
//
// Rows are numbered as in the fit, and the far rows follow them.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>

#include "conformal/calibration/whole_weights.hpp"
#include "conformal/huber/inverse.hpp"

namespace leaveout::conformal {

// The score's p, from 1 − h. Its cap is part of the score, and keeps it from resting on lost
// digits.
inline constexpr double kLeastScoreVariance = 1e-8;
inline double stretch_of(double variance) {
  return 1 / std::sqrt(std::max(variance, kLeastScoreVariance));
}

// A score as a function of the residual: it has the slope `inner` within ±ε and `outer` beyond.
inline double signed_score(double residual, double epsilon, double inner, double outer) {
  const double force = std::min(std::max(residual, -epsilon), epsilon);
  return inner * force + outer * (residual - force);
}

struct WalkStart {
  WalkStart(const HuberFit& fitted, VectorView y, Strata given_strata, VectorView noise_scales,
            VectorView given_weights, const Execution& execution);

  Index n_fitted() const { return problem.features.rows; }
  VectorView features(Index row) const {
    return row < n_fitted() ? problem.features.row(row) : far_features.row(row - n_fitted());
  }

  Index ranked_copies(Index row) const { return copies_at(ranking.copies(), places[row]); }

  const HuberFit& fit;
  HuberProblem problem;
  // Without the first every interval is infinite, and without the second all take the fallback.
  std::optional<Inverse> ridge;
  std::optional<Inverse> hessian;

  // The exact minimiser, if there is a hessian, and otherwise the solver's.
  Vector weights;
  Vector residuals;
  double slack = 0;
  std::vector<std::int8_t> sides;
  Index n_inside = 0;
  // Residual i moves by at most norms[i] times the weights' movement in the norm of M.
  Vector norms;

  // The solver's, which the stability bound refers to.
  Vector solver_residuals;
  Vector variances;
  // What each score is multiplied by: 1/σ, raised by its doubt.
  Vector factors;
  // Each row's position among the training rows as they were given.
  std::vector<Index> places;
  std::vector<Index> training_strata;
  // Both follow the rows as they were given.
  Vector shift_weights;
  TrainingWeights ranking;
  // The rows that give scores, without those that weigh 0 or score ∞ whatever the test row.
  RowsByStratum strata;

  Matrix far_features;
  // The scaled far rows, if they have a part outside the features that a test row may share.
  Matrix far_scaled;
};

}  // namespace leaveout::conformal
