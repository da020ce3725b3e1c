// Split and cross-conformal prediction sets, from the probabilities of any classifier.
// sets.hpp has the rule that turns scores into sets.
//
// With a row's probabilities π ranked from 1 by falling size, ties in the order of the columns, and
// its draw u in [0, 1), the label y scores
//
//   lac      1 − π_y
//   aps      the sum of π over the labels ranked before y, plus u·π_y
//   raps     the same, plus raps_penalty · max(0, rank − raps_free_ranks)
//   top_k    its rank
//
// and +∞ if the model has no column for it. A test score is lowered by 32 rounding errors, since a
// model may round one row differently in two batches, and a tie must count.
//
// Cross-conformal sets fit V models, each without one fold. Each scored row is compared with the
// test score under the model that left it out. Coverage is usually about c, but what is proven is
// 2c − 1 − s, with the shortfalls s of cross.hpp.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "leaveout/conformal/score_calibration.hpp"
#include "leaveout/conformal/sets.hpp"

namespace leaveout::conformal {

enum class SetScore { lac, aps, raps, top_k };

// Fix these without looking at the scored rows.
struct SetOptions {
  SetScore score = SetScore::lac;
  bool class_conditional = false;
  double raps_penalty = 0.01;
  Index raps_free_ranks = 1;
  // 0 means one for each column of the probabilities.
  Index n_classes = 0;
  // The class of each column. Empty means 0, 1, 2 and so on.
  std::vector<Index> model_classes = {};
};

// A classifier's answers for some rows.
struct ClassOutputs {
  // From 0 to 1. They need not be calibrated.
  MatrixView probabilities;
  // Each row's u, which only aps and raps need. See row_draws.
  VectorView draws = {};
  // One rounding error of the type that the model gave them in, such as 2⁻²³ for float.
  double epsilon = 0x1p-52;
};

// The score of each row's label.
Vector label_scores(const ClassOutputs& outputs, std::span<const Index> labels,
                    const SetOptions& options = {}, const Execution& execution = {});

// The scores of rows that a model never saw. It never changes, and copies share their memory.
class SetCalibration {
 public:
  SetCalibration(const ClassOutputs& outputs, std::span<const Index> labels,
                 const SetOptions& options = {}, Strata strata = {},
                 const Execution& execution = {});
  // From label_scores, for rows that are scored a batch at a time or have the weights of
  // weights.hpp. The options need `n_classes`.
  static SetCalibration from_scores(VectorView scores, std::span<const Index> labels,
                                    const SetOptions& options, Strata strata = {},
                                    VectorView weights = {});

  // In the order that the rows came in.
  VectorView scores() const;
  LabelSets predict_set(const ClassOutputs& outputs, const SetRequest& request = {},
                        const Execution& execution = {}) const;
  // Rows by classes.
  Matrix p_values(const ClassOutputs& outputs, const TestRows& rows = {},
                  const Execution& execution = {}) const;
  SetCounts counts(double confidence_level, Index stratum = 0, double test_weight = 1) const;

  // For the engine's own use.
  struct State;
  explicit SetCalibration(std::shared_ptr<const State> state);
  const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

// In these, `outputs[v]` are those of fold v's model for the test rows. One fold is a split,
// and only a split takes weights.
LabelSets cross_sets(std::span<const SetCalibration> folds, std::span<const ClassOutputs> outputs,
                     const SetRequest& request = {}, const Execution& execution = {});
Matrix cross_p_values(std::span<const SetCalibration> folds, std::span<const ClassOutputs> outputs,
                      const TestRows& rows = {}, const Execution& execution = {});
// Rows by classes. The first of a row's largest is the class that fills an empty set.
Matrix mean_probabilities(std::span<const SetCalibration> folds,
                          std::span<const ClassOutputs> outputs);
SetCounts cross_counts(std::span<const SetCalibration> folds, double confidence_level,
                       Index stratum = 0, double test_weight = 1);
// `is_partition` is as for cross_guarantee.
Guarantee cross_set_guarantee(std::span<const SetCalibration> folds, bool is_partition);

// A draw for each row that depends only on its values and the seed. So rows stay exchangeable, and
// a set does not depend on its batch. Values count as floats, so that either width gives one draw.
Vector row_draws(MatrixView x, std::uint64_t seed = 0);
// The same for compressed sparse rows, in which no cell is listed twice.
Vector row_draws(std::span<const Index> row_starts, std::span<const Index> columns,
                 VectorView values, std::uint64_t seed = 0);

// For a model that gives only margins f: shares in proportion to exp(asinh f), which keep the order
// of the classes and, unlike exp f, do not round to 0 and 1. One column stands for (−f, f).
Matrix shares_from_margins(MatrixView margins);

}  // namespace leaveout::conformal
