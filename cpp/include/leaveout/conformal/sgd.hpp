// A linear model or a network, fitted by stochastic gradient descent on the Huber loss.
//
// The fit starts from fixed weights and runs R epochs, each in a fresh random order, with no
// penalty, momentum or early stopping. Row i takes the step η_i = min(η, 2/‖x_i‖²), where x
// includes the intercept's 1. With the same seed, a row added at the end falls at a uniformly
// random place in each epoch and leaves the others in their order. The bounds compare those two
// fits, so coverage is an average over the seed.
//
// A row beyond the scaling's reach takes no step.
//
// Linear: no step moves two sets of weights apart, and the new row pushes once an epoch, so
//   τ_ij = R·η_j·ε·‖x_i‖·‖x_j‖.
// Network: weights are projected on a ball, in which the prediction at x has a gradient of norm at
// most ν and a Hessian of norm at most E. A step then stretches distances by at most
// max(1 + η_i·ε·E_i, η_i·(ν_i² + ε·E_i) − 1). With κ the product of these over the training rows,
//   τ_ij = (κ + κ² + … + κ^R)·η_j·ε·ν_i·ν_j.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "leaveout/conformal/stable.hpp"
#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

inline constexpr Index kMostEpochs = 100'000;
inline constexpr Index kMostWeights = 10'000'000;

enum class Activation { tanh, logistic };

// `approximate` applies the linear model's formula to a network, where it is not a theorem.
enum class NetworkBound { approximate, proven };

// None of these may depend on a row that gives a score.
struct SgdOptions {
  double learning_rate = 0.001;
  Index epochs = 15;
  // In the units of y.
  double epsilon = 1;
  bool fit_intercept = true;
  // Empty is the linear model, which ignores `activation` and `bound`.
  std::vector<Index> hidden_layers;
  Activation activation = Activation::tanh;
  NetworkBound bound = NetworkBound::approximate;
  // The radius of the ball. A network's proven bound needs it finite.
  double max_norm = std::numeric_limits<double>::infinity();
  Scaling scaling;
  // The weights predict (y − target_center)/target_scale.
  double target_center = 0;
  double target_scale = 1;
  // Laid out as in SgdFit. Empty means zeros, but random weights in hidden layers.
  Vector initial_weights;
  std::uint64_t seed = 0;
};

// Plain data that may be stored. Only fit_sgd should fill it.
struct SgdFit {
  SgdOptions options;
  Index cols = 0;
  // Layer by layer and unit by unit, each unit's bias last.
  Vector weights;
  // ‖x_i‖ of the scaled training rows.
  Vector norms;
  // The training rows that took no step.
  std::vector<Index> far_rows;
};

SgdFit fit_sgd(MatrixView x, VectorView y, const SgdOptions& options = {},
               const Execution& execution = {});

Vector predict(const SgdFit& fit, MatrixView x, const Execution& execution = {});

// Without hidden layers: the fit in the units of the columns and of y.
LinearModel linear_model(const SgdFit& fit);

std::vector<StabilityBound> stability_bounds(const SgdFit& fit, MatrixView x,
                                             const Execution& execution = {});

// Heuristic for a network with the approximate bound.
Guarantee coverage_guarantee(const SgdOptions& options, bool per_stratum = false);

// What is left empty is tuned. The rest of `model` is kept, except its scaling and initial weights.
struct SgdTuningOptions {
  SgdOptions model;
  std::optional<double> learning_rate;
  std::optional<double> epsilon;
  // As for fit_scaling.
  std::vector<Index> variables;
  // False tunes for accuracy alone, as suits a point prediction or a split.
  bool count_bound = true;
};

// Standardises X and y, and cross-validates the width, bound included, on `n_samples` rows. If it
// tunes the learning rate and counts the bound, the initial weights are a fit to the pilot. A
// network tells its columns apart, so give it one-hot columns for only the pilot's categories.
SgdOptions tune_sgd(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                    const SgdTuningOptions& options = {}, const Execution& execution = {});

}  // namespace leaveout::conformal
