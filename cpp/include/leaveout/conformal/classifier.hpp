// Prediction sets from the default classifier, which tunes itself. Classes are numbered from 0.
//
// The *exact* method fits kernel ridge to the one-hot labels of all rows, after tuning on a pilot.
// It scores each row by its leave-one-out prediction in the fit that also holds the test row with a
// trial label. That is full conformal prediction, and a rank-one update gives it from the one fit.
// Its memory grows with the square of the rows, and so does the time for each test row.
//
// The *local* method is for many rows. It holds some out to give scores, and predicts each row from
// a smooth trend and from its 95 nearest neighbours among the others.
//
// sets.hpp has the rule that turns scores into sets. The probabilities carry no guarantee.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "leaveout/conformal/score_calibration.hpp"
#include "leaveout/conformal/sets.hpp"

namespace leaveout::conformal {

// Above this many training rows, the automatic method is the local one.
inline constexpr Index kMostRowsForExactSets = 4000;

// `automatic` stays exact, up to 20,000 rows, where small groups would make the local method hold
// out over a third of the rows.
enum class ClassifierMethod { automatic, exact, local };

struct ClassifierOptions {
  ClassifierMethod method = ClassifierMethod::automatic;
  bool class_conditional = false;
  // As for fit_scaling in transforms.hpp: the columns that share a variable are one-hot.
  std::vector<Index> variables = {};
  std::uint64_t seed = 0;
  // One for each training row, or none; see weights.hpp. Test rows then need theirs too.
  Vector shift_weights = {};
};

// It never changes, so several threads may use it at once, and copies share their memory.
class Classifier {
 public:
  // Never `automatic`.
  ClassifierMethod method() const;
  Index n_classes() const;
  Guarantee guarantee() const;

  // Rows by classes. A row gives the same bits in any batch.
  Matrix predict_proba(MatrixView x, const Execution& execution = {}) const;
  // Give strata here if and only if the fit had them.
  LabelSets predict_set(MatrixView x, const SetRequest& request = {},
                        const Execution& execution = {}) const;
  // Rows by classes.
  Matrix p_values(MatrixView x, const TestRows& rows = {}, const Execution& execution = {}) const;
  SetCounts counts(double confidence_level, Index stratum = 0, double test_weight = 1) const;
  // Of the scored training rows, in their order, without any test row.
  Vector training_scores() const;

  // Only the engine knows what this holds. Call fit_classifier.
  struct State;
  explicit Classifier(std::shared_ptr<const State> state);
  const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

// x may hold NaN, which is imputed. Every class up to the largest label must occur.
Classifier fit_classifier(MatrixView x, std::span<const Index> labels,
                          const ClassifierOptions& options = {}, Strata strata = {},
                          const Execution& execution = {});

// fit_classifier in two steps, for a caller that learns more from the rows that give no score.
struct ClassifierRoles {
  ClassifierMethod method = ClassifierMethod::exact;
  // Each row's stratum, or kUnscored. With no scored row, the model gives only probabilities.
  std::vector<Index> strata;
  bool stratified = false;
};
ClassifierRoles draw_classifier_roles(std::span<const Index> labels,
                                      const ClassifierOptions& options = {}, Strata strata = {});
Classifier fit_classifier_with_roles(MatrixView x, std::span<const Index> labels,
                                     const ClassifierOptions& options, const ClassifierRoles& roles,
                                     const Execution& execution = {});

// Returns each row's group, or kUnscored for the exact method's pilot. A group gives up to half of
// its rows, and keeps 19 scores. All groups together give at most 1,000. If several give fewer than
// ten, those of at most 19 rows give a few too, but keep the 9 scores that 90% needs.
std::vector<Index> draw_class_pilot(Index n_rows, Strata groups = {}, std::uint64_t seed = 0);

}  // namespace leaveout::conformal
