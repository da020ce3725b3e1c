// MLSA over listed candidates, given as a rows × candidates matrix. See sets.hpp for the method.
// Time is O(rows · (candidates + tolerances)). A candidate listed twice counts twice.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/levelset/sets.hpp"

namespace leaveout::levelset {

// Under log loss, probabilities are kept this far from 0 and 1.
inline constexpr double kProbabilityFloor = 1e-12;
// The limit on the magnitude of real predictions and labels.
inline constexpr double kLargestValue = 1e100;
// The limit on largest vote − smallest vote + 1.
inline constexpr Index kMostLabels = Index{1} << 20;

enum class Loss { zero_one, squared_error, absolute_error, log_loss, custom, density };

// Sets losses(i, j) to the loss of predictions(i, j) against y[i]. It must be at least 0, convex in
// the prediction, and grow with the distance from the label. Runs on the calling thread only.
using CustomLoss = std::function<void(VectorView y, MatrixView predictions, View<double> losses)>;

struct MlsaOptions {
  // One of squared_error, absolute_error, log_loss (of the probability of label 1) and custom.
  Loss loss = Loss::squared_error;
  CustomLoss custom_loss;
  // The automatic step of row i is 2·min L₋ᵢ/(n − 1) for squared_error, half that for
  // absolute_error and custom, and 1 for log_loss.
  Tolerances tolerances;
  // Limits of the labels, known beforehand. The theory grid needs them, except under log_loss.
  std::optional<std::pair<double, double>> label_range;
};

// All that predictions for new rows need.
struct Ensemble {
  Loss loss = Loss::squared_error;
  Index n_candidates = 0;
  LevelSets sets;
  // For densities: the share ε of the mean density that is mixed into each candidate.
  double smoothing = 0;
};

template <class Prediction>
struct MlsaResult : Summary {
  std::vector<Prediction> loo_predictions;
  Vector candidate_errors;
  Ensemble model;
};

// Convex losses: the lower median, over tolerances, of the level sets' means.
MlsaResult<double> mlsa(MatrixView predictions, VectorView y, const MlsaOptions& options = {},
                        const Execution& execution = {});

// Each candidate's log density at each row; −∞ is allowed. Densities are first smoothed,
// p ← (1 − ε)·p + ε·(mean of the candidates) with ε = 1/n, and all errors refer to the smoothed
// ones. Predictions are log densities; a median of mixtures need not integrate to 1. The automatic
// step is 1 and the theory step ln(n·|H|).
MlsaResult<double> mlsa_density(MatrixView log_densities, const Tolerances& tolerances = {},
                                const Execution& execution = {});

// Predicted labels, which are read in their own width.
using Votes =
    std::variant<View<const std::int8_t>, View<const std::uint8_t>, View<const std::int16_t>,
                 View<const std::int32_t>, View<const std::int64_t>>;

// 0-1 loss: the plurality, over tolerances, of the level sets' pluralities. Ties go to the smallest
// label. The automatic and theory steps are both 1.
MlsaResult<std::int64_t> mlsa_votes(const Votes& votes, std::span<const std::int64_t> y,
                                    const Tolerances& tolerances = {},
                                    const Execution& execution = {});

// For new rows: `predict` after mlsa or mlsa_density, `predict_votes` after mlsa_votes.
Vector predict(const Ensemble& ensemble, MatrixView predictions, const Execution& execution = {});
std::vector<std::int64_t> predict_votes(const Ensemble& ensemble, const Votes& votes,
                                        const Execution& execution = {});

}  // namespace leaveout::levelset
