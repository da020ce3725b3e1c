// Linear and kernel Huber regression, with a bound on how far one more row can move it.
//
// The fit minimises Σ ℓ(y_i − f(x_i)) + ½·alpha·‖f‖², where ℓ(e) is ½e² up to |e| = ε and a
// straight line beyond. In features x (with the intercept's 1), a new row pulls with a force of at
// most ε·x_j, whatever its label. Let Λ be the penalty matrix and g the gradient at which the
// solver stopped.
//
// The curvature bound. Take the solver's last Hessian M and a radius r. While the weights move by
// at most r in the norm of M, the objective curves at least as much as
//
//   H = Λ + Σ w_i·x_i·x_iᵀ,   w_i = clip((ε − |e_i|)/(r·‖x_i‖_{M⁻¹}), 0, 1).
//
// Write b_j = ε·‖x_j‖_{H⁻¹} + ‖g‖_{H⁻¹}. If M ⪯ κ²H and κ·b_j < r, convexity keeps the new
// minimiser within that radius, and τ_ij = ‖x_i‖_{H⁻¹}·b_j. Each test row takes the first radius of
// a fixed sequence that passes, or else a bound from the penalty alone.
//
// Rows beyond the scaling's reach are left out of the fit. Adding one moves nothing, so any bound
// holds for it. The prediction for a far training row is bounded as at any other point.
//
// A kernel without landmarks gets 1e-9·K(x, x) added on its diagonal. The bounds allow for it.
#pragma once

#include <optional>
#include <vector>

#include "leaveout/conformal/stable.hpp"
#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

// The most columns, or the most training rows of a kernel without landmarks.
inline constexpr Index kMostHuberFeatures = 5000;
inline constexpr Index kMostHuberIterations = 1'000'000;

// With ρ = ε‖x‖ and λ = alpha/n, the bounds of Lee and Zhang (2025), which allow no intercept, are
//   published         2‖x_i‖·(ρ_j + mean ρ_i)/(λ(n + 1))
//   half_replace_one  2‖x_i‖·ρ_j/(λ(n + 1)), twice which is their bound for a change of label.
enum class HuberBound { curvature, published, half_replace_one };

// None of these may depend on a row that gives a score.
struct HuberOptions {
  double alpha = 1;
  // In the units of y.
  double epsilon = 1;
  bool fit_intercept = true;
  Kernel kernel;
  Scaling scaling;
  HuberBound bound = HuberBound::curvature;
  // A solver that stops early gives wider intervals, never invalid ones.
  Index max_iterations = 200;
};

// Where the solver stopped.
struct HuberSolution {
  Vector weights;
  Vector residuals;
  Vector gradient;
  // M, and each training row's ‖x‖_{M⁻¹} and the norm of its penalised features.
  Matrix metric;
  Vector metric_norms;
  Vector plain_norms;
  Index iterations = 0;
  bool converged = false;
};

// Plain data that may be stored. Only fit_huber should fill it.
struct HuberFit {
  HuberOptions options;
  // Subtracted from the scaled columns and from y, to keep their digits.
  Vector column_offsets;
  double target_offset = 0;
  // The scaled training rows of a kernel without landmarks, or the factored rows of a wide linear
  // fit, which is solved in their span; otherwise empty.
  Matrix rows;
  // Maps kernel values, or a wide fit's columns, to features whose penalty is a plain ridge.
  Matrix whitener;
  Matrix features;
  HuberSolution solution;
  // The training rows that were left out. The members above describe only the others.
  std::vector<Index> far_rows;
  // Their values, as they were given.
  Matrix far_x;
  // If every row is far, all are fitted, and the bounds are infinite.
  bool all_rows_far = false;
};

// Damped Newton steps with an exact line search.
HuberFit fit_huber(MatrixView x, VectorView y, const HuberOptions& options = {},
                   const Execution& execution = {});

// The same fit, bit for bit, whatever the order of the rows. Use it for refits, whose solver error
// no bound counts. What it holds for each training row is in an order of its own.
HuberFit fit_huber_in_any_order(MatrixView x, VectorView y, const HuberOptions& options = {},
                                const Execution& execution = {});

Vector predict(const HuberFit& fit, MatrixView x, const Execution& execution = {});

// For the linear kernel: the fit in the columns' own units.
LinearModel linear_model(const HuberFit& fit);

// One block for each radius in use. A block costs about two Newton steps, so pass rows in batches.
std::vector<StabilityBound> stability_bounds(const HuberFit& fit, MatrixView x,
                                             const Execution& execution = {});
std::vector<StabilityBound> stability_bounds(const HuberFit& fit, MatrixView x, HuberBound bound,
                                             const Execution& execution = {});

// What is left empty is tuned.
struct HuberTuningOptions {
  TuningOptions model;
  std::optional<double> epsilon;
  HuberBound bound = HuberBound::curvature;
  // False tunes for accuracy alone, as suits a point prediction or a split.
  bool count_bound = true;
};

// Takes the kernel from tune_ridge, and then the alpha and ε that promise the narrowest intervals,
// bound included, on `n_samples` rows. Above 1,000 of them a kernel gets at most 500 landmarks.
HuberOptions tune_huber(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                        const HuberTuningOptions& options = {}, const Execution& execution = {});

}  // namespace leaveout::conformal
