// MLSA over listed candidates, given as a rows × candidates matrix. See sets.hpp for the method.
// Time is O(rows · (candidates + tolerances)). A candidate listed twice counts twice.
//
// Under squared error the class may also hold mixtures: each pair of candidates, weighted ¼ and ¾,
// ½ and ½, and ¾ and ¼. Two candidates whose errors cancel can then enter a level set together. No
// label shapes that class, so all that sets.hpp proves still holds. A mixture takes as much time
// as a candidate.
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
// Beyond this, which 101 candidates pass, the pairs are drawn at random with a fixed seed.
inline constexpr Index kMostMixtures = 15'000;
// The most rows × mixtures that Mixtures::automatic takes on.
inline constexpr Index kCheapMixing = 100'000'000;

enum class Mixtures {
  automatic,  // Under squared error, where they are cheap, except on the theory grid.
  always,     // Needs squared error.
  never
};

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
  Mixtures mixtures = Mixtures::automatic;
};

// All that predictions for new rows need.
struct Ensemble {
  Loss loss = Loss::squared_error;
  Index n_candidates = 0;
  LevelSets sets;
  // For densities: the share ε of the mean density that is mixed into each candidate.
  double smoothing = 0;
  // Empty if the members of a set count equally. With mixtures, `sets` holds the candidates that
  // each level set draws on, in order of first use, and these are their weights, set after set.
  Vector shares;
};

template <class Prediction>
struct MlsaResult : Summary {
  std::vector<Prediction> loo_predictions;
  Vector candidate_errors;
  Ensemble model;
  // The mixtures in the class, and the sizes of the level sets with them. `growth` and the bound
  // describe those sets. Every other count and `best_error` are of the candidates alone.
  Index n_mixtures = 0;
  std::vector<Index> mixed_level_sizes;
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

// Tolerances × candidates: the weights of each level set's mean or vote. Each row sums to 1.
Matrix level_weights(const Ensemble& ensemble);
// Their mean over the tolerances. A prediction is a median over tolerances, so these only summarise
// it, but a candidate of weight 0 takes no part in any.
Vector mean_weights(const Ensemble& ensemble);

}  // namespace leaveout::levelset
