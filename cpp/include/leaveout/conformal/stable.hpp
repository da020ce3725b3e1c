// Intervals from one fit, for any model that can bound its own movement (Lee and Zhang, 2025).
//
// Suppose that the fit treats its rows symmetrically, and that adding test row j, with any label,
// moves the prediction at training row i by at most τ_ij and its own by at most τ_jj. With
// residuals e_i and noise scales σ, the full conformal set of the score |residual|/σ lies inside
//
//   ŷ_j ± (σ_j · k-th smallest of (|e_i| + τ_ij)/σ_i  +  τ_jj).
//
// An upper bound alone has e_i in place of |e_i|, and a lower bound −e_i.
//
// τ may depend on the training rows and on x_j in any way, but not on the other test rows.
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "leaveout/conformal/calibration.hpp"
#include "leaveout/execution.hpp"

namespace leaveout::conformal {

// For the test row j = rows[k]: τ_ij = train[i]·test[k] and τ_jj = own[k]. Values are at least 0.
// An infinite factor makes τ infinite, even against 0.
struct StabilityBound {
  std::vector<Index> rows;
  Vector train;
  Vector test;
  Vector own;
};

// Throws unless the blocks are well formed and hold each test row exactly once.
void require_bounds(std::span<const StabilityBound> bounds, Index n_training, Index n_test);

// Takes about (n + m)·log m steps for each block and level. Ends move outward by 1e-7 of the width,
// so that rounding loses no tied label. Empty `training_noise_scales` mean 1. With the weights of a
// shift it takes n steps for each test row and level.
Matrix stable_intervals(VectorView residuals, VectorView predictions,
                        std::span<const StabilityBound> bounds, const IntervalRequest& request = {},
                        VectorView training_noise_scales = {}, const Execution& execution = {});

// y − predictions, after checking both.
Vector residuals_of(VectorView y, VectorView predictions);

// A fitted model, with these two functions declared in its own namespace.
template <class Fit>
concept StableModel = requires(const Fit& fit, MatrixView x, const Execution& execution) {
  { predict(fit, x, execution) } -> std::convertible_to<Vector>;
  { stability_bounds(fit, x, execution) } -> std::convertible_to<std::vector<StabilityBound>>;
};

// The same for a model that was fitted on (x, y).
template <StableModel Fit>
Matrix stable_intervals(const Fit& fit, MatrixView x, VectorView y, MatrixView x_test,
                        const IntervalRequest& request = {}, VectorView training_noise_scales = {},
                        const Execution& execution = {}) {
  return stable_intervals(residuals_of(y, predict(fit, x, execution)),
                          predict(fit, x_test, execution), stability_bounds(fit, x_test, execution),
                          request, training_noise_scales, execution);
}

}  // namespace leaveout::conformal
