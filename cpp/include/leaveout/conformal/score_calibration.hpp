// Scores on held-out rows, against which the score of a test row is ranked.
//
// A score says how far a label lies from what the model expected, such as y − ŷ. A test row is
// ranked among the n scores s_i of its own stratum. If they are exchangeable with its score, each
// of the n + 1 ranks is equally likely. Under a shift of the covariates, row i counts with the
// likelihood ratio w_i and the test row with its own w (Tibshirani and others, 2019). Without
// weights, all are 1. With W = Σ w_i, the upper tail has
//
//   the threshold  the least s_k for which Σ{w_i : s_i ≤ s_k} ≥ c·(W + w), or ∞ if there is none,
//   the p-value    (w + Σ{w_i : s_i ≥ s}) / (W + w) for the test score s.
//
// Equal weights give exactly the answers of no weights. A sum that misses its target by under
// 2⁻⁴⁹ + n·2⁻⁵⁹ of W counts as reaching it, so that rounding decides no answer.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "leaveout/conformal/calibration.hpp"
#include "leaveout/execution.hpp"

namespace leaveout::conformal {

// Which scores are unusual: the large in size, the high, or the low.
enum class Tail { both, upper, lower };

// One entry for each row. Rows whose stratum is kUnscored, or whose weight is 0, are left out.
struct CalibrationScores {
  // They may be infinite.
  Vector scores = {};
  // Empty means that every row is in stratum 0.
  std::vector<Index> strata = {};
  // Finite and at least 0, or empty. Only their ratios matter.
  Vector weights = {};
  // False if only the size of each score is known. Tail::both is then the only tail.
  bool is_signed = true;
};

// One entry for each test row. Give weights if and only if the calibration has them.
struct TestRows {
  Strata strata = {};
  VectorView weights = {};
};

// How far apart two scores may lie and still tie. A tie counts in the test row's favour.
// Scores that differ by 1e-13 of their size always tie.
struct Ties {
  // In the units of the scores. Choose it without looking at the scored rows.
  double tolerance = 0;
  // That of the model's floating-point type, for rounding_allowance. The typical size is taken
  // over the calibration scores and the test scores together, so that it treats them alike.
  double epsilon = 0;
};

enum class InfiniteCause {
  // The threshold is finite.
  none,
  // The test row's stratum is kUnscored.
  unseen_stratum,
  too_few_scores,
  // There would be enough scores, but the test row holds more than 1 − c of the weight.
  heavy_test_row,
  infinite_scores,
};

struct WhyInfinite {
  InfiniteCause cause = InfiniteCause::none;
  // The scores in the test row's stratum, and the fewest that serve if the weights are equal.
  Index n_scores = 0;
  Index n_needed = 0;
  // Their total weight, which counts the groups under group_weights.
  double weight = 0;
};

// It never changes, so several threads may use it at once, and copies share their memory.
// Building it sorts the scores. After that, each answer takes O(log n) steps.
class Calibration {
 public:
  explicit Calibration(CalibrationScores scores = {});

  // What it was built from.
  const CalibrationScores& given() const;

  // One stratum's |s|, s or −s, for Tail::both, upper and lower, in ascending order.
  VectorView sorted_scores(Index stratum, Tail tail) const;

  // The threshold among those for one test row, not moved outward. It may be ∞.
  double quantile(double confidence_level, Index stratum, Tail tail, double test_weight = 1) const;

  // A row for each test row and a column for each level. With at least that probability, the test
  // score s has |s| ≤ t for Tail::both, s ≤ t for Tail::upper and s ≥ t for Tail::lower. Each t is
  // moved outward by 2e-7 of its size, so that rounding loses no tied label.
  Matrix thresholds(VectorView confidence_levels, Tail tail, Index n_rows,
                    const TestRows& rows = {}) const;

  // The share of the weight, the test row's included, that lies at least as far out in the tail.
  Vector p_values(VectorView scores, Tail tail, const TestRows& rows = {}, const Ties& ties = {},
                  const Execution& execution = {}) const;

  // The predictive distribution function (Σ{w_i : s_i < s} + u·(w + Σ{w_i : s_i = s})) / (W + w),
  // with one u in [0, 1] for each test score. At the true score it is uniform if u is.
  Vector distribution(VectorView scores, VectorView u, const TestRows& rows = {},
                      const Ties& ties = {}) const;

  // About the threshold of one test row. Without calibration weights, `test_weight` must be 1.
  WhyInfinite why_infinite(double confidence_level, Index stratum = 0, Tail tail = Tail::both,
                           double test_weight = 1) const;

 private:
  struct State;
  const State& state() const;

  std::shared_ptr<const State> state_;
};

// prediction ± radius, with a row of `radii` for each prediction and a column for each level.
// A negative radius gives the prediction alone, so the ends are never reversed.
Matrix intervals_around(VectorView predictions, MatrixView radii);

}  // namespace leaveout::conformal
