// Intervals, one-sided bounds and distributions around any model, from arrays of its predictions.
//
// With a noise scale σ, and q the conformal quantile of the scores on rows that the model never
// saw:
//
//   score     of a row                     interval
//   absolute  |y − ŷ|/σ                    ŷ ± qσ
//   relative  |ln y − ln ŷ|/σ              ŷ·exp(±qσ)
//   quantile  max(low − y, y − high)/σ     [low − qσ, high + qσ]
//
// One side ranks only its own half of the score, such as (y − high)/σ for an upper bound.
//
// The relative score needs labels above 0. A row whose prediction is not above 0 scores ∞, and
// its interval is (0, ∞). The quantile score is that of Romano, Patterson and Candès (2019). Its q
// may be negative, and an interval that this empties becomes its midpoint. Its distribution puts a
// label's place within [low, high] at the same place in the test row's, and a distance beyond it at
// the same multiple of σ.
#pragma once

#include <limits>
#include <memory>

#include "leaveout/conformal/distribution.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal {

enum class ConformityScore { absolute, relative, quantile };

// What a model says of some rows. Each span has one entry for each row, or may be empty.
struct ModelOutputs {
  // ŷ, or for the quantile score the lower quantile.
  VectorView predictions;
  // Only for the quantile score. Where the two cross, they are swapped.
  VectorView upper_predictions = {};
  // σ > 0, which must not be learned from a scored row. Empty means 1.
  VectorView noise_scales = {};
  // How far ln σ may move if the prediction is rounded otherwise. error_scale.hpp gives them.
  VectorView noise_doubts = {};
  // That of the model's floating-point type, for the rule in rounding.hpp.
  double epsilon = std::numeric_limits<double>::epsilon();
};

struct SplitRequest {
  std::vector<double> confidence_levels = {0.9};
  Strata test_strata = {};
  Side side = Side::both;
  // As in weights.hpp. Give them if and only if the calibration has weights.
  VectorView test_weights = {};
};

// The scores of one model on held-out rows. It never changes, so several threads may use it at
// once, and copies share their memory. After its sort, an end or a quantile takes constant time.
class SplitCalibration {
 public:
  SplitCalibration(ConformityScore score, const ModelOutputs& outputs, VectorView y,
                   Strata strata = {});
  // With a weight for each row, as in weights.hpp. It then gives no distribution.
  SplitCalibration(ConformityScore score, const ModelOutputs& outputs, VectorView y, Strata strata,
                   VectorView weights);

  ConformityScore score() const;
  // Each row's signed score, in the order that the rows came in. It rises with the label.
  Vector signed_scores() const;

  // Ends move outward enough that rounding loses no tied label.
  Matrix predict_interval(const ModelOutputs& outputs, const SplitRequest& request = {}) const;
  // The outputs and the strata are copied.
  Distribution predict_distribution(const ModelOutputs& outputs, Strata strata = {}) const;

  // Only the engine knows what this holds.
  struct State;
  explicit SplitCalibration(std::shared_ptr<const State> state);
  const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

// Throws unless the score is defined for all of these labels.
void require_labels(ConformityScore score, VectorView y);

}  // namespace leaveout::conformal
