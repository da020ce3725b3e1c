// MLSA for logistic regression on the ball ‖θ‖ ≤ radius. See sets.hpp for the method.
//
// A level set is a convex body, and its prediction is the mean of σ(θᵀx) under its uniform measure.
// Hamiltonian Monte Carlo draws θ with density ∝ exp(−β·L), β being tuned so that draws gather at
// the middle tolerance; weights exp(β·L)·1{θ in the set} then serve every row and tolerance. A row
// that these draws cover badly is sampled afresh from exp(−β·L₋ᵢ). A tolerance that has too few
// draws takes the value of the nearest that has enough, which leaves the median as it is whenever
// the means are monotone in the tolerance.
//
// Constant columns are dropped and the others standardised, from X alone; d counts the intercept.
// A few rows that lie six times as far out as all others are left out of the scales, and any value
// that far out is then moved in to where the others end, in new rows too.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/levelset/sets.hpp"

namespace leaveout::levelset {

inline constexpr Index kMostLogisticColumns = 1000;
inline constexpr Index kFewestDraws = 1024;
inline constexpr Index kMostDraws = Index{1} << 24;
// A row whose effective sample size is below this, or a third of a new row's, is sampled afresh.
inline constexpr double kEnoughDraws = 100;

struct LogisticOptions {
  // From 0.001 to 10,000.
  double radius = 10;
  // Without an intercept, columns are scaled but not centred, and only zero columns are dropped.
  bool fit_intercept = true;
  // Automatic: 32 even steps up to d + 2. Theory: Δ·{2d + 1, …, 4d + 1}, Δ = radius·max‖x‖.
  // Given values are at least 0.001.
  Tolerances tolerances;
  // Rounded up to a multiple of 16.
  Index n_draws = 8192;
  std::uint64_t seed = 0;
};

struct LogisticModel {
  // Column j enters as (x − centers[j]) / scales[j], or not at all if scales[j] is 0.
  Vector centers;
  Vector scales;
  bool fit_intercept = true;
  Vector tolerances;
  // One θ a row, the intercept last, with its L − min L and its weight.
  Matrix draws;
  Vector excesses;
  Vector weights;
  // A value more than reach[j] from medians[j] is far. Both are empty if no training row is.
  Vector medians;
  Vector reach;
};

struct LogisticResult {
  // For each row: the probability of label 1, its standard error from 16 independent chains, and
  // its effective sample size at the middle of the grid.
  Vector loo_predictions;
  Vector monte_carlo_errors;
  Vector effective_sizes;
  std::vector<Index> resampled_rows;
  // Mean log loss, and its Monte Carlo standard error.
  double loo_error = 0;
  double loo_monte_carlo_error = 0;
  double best_error = 0;
  // As in Summary, with bₜ = ((t + Δ)/(t − Δ))ᵈ·(min L + t + Δ), or ∞ for t ≤ Δ. It holds for the
  // exact integrals, and is usually infinite on the automatic grid.
  double oracle_bound = 0;
  LogisticModel model;
  Guarantee guarantee;
  // As in Summary. It comes from the sampling of rows, not of θ.
  double loo_standard_error = 0;
};

// Labels are 0 and 1.
LogisticResult mlsa_logistic(MatrixView x, std::span<const std::uint8_t> y,
                             const LogisticOptions& options = {}, const Execution& execution = {});
// The probability of label 1.
Vector predict(const LogisticModel& model, MatrixView x, const Execution& execution = {});

}  // namespace leaveout::levelset
