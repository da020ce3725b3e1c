// Scores held-out rows, and sorts the scores of each group.
#include "leaveout/conformal/set_calibration.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "conformal/sets/label_scores.hpp"
#include "conformal/sets/state.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kNoColumn = -1;
constexpr double kMostRapsPenalty = 1e6;

// Checks the options, and returns each class's column.
std::vector<Index> columns_of_classes(const SetOptions& options) {
  core::require_count("the number of classes", options.n_classes, 1, kMostClasses);
  core::require(options.raps_penalty >= 0 && options.raps_penalty <= kMostRapsPenalty,
                "raps_penalty=", options.raps_penalty, " must be from 0 to ", kMostRapsPenalty);
  core::require_count("raps_free_ranks", options.raps_free_ranks, 0, kMostClasses);
  core::require(!options.model_classes.empty(), "probabilities has no columns; give at least one");
  std::vector<Index> columns(options.n_classes, kNoColumn);
  for (Index k = 0; k < std::ssize(options.model_classes); ++k) {
    const Index label = options.model_classes[k];
    core::require(label >= 0 && label < options.n_classes && columns[label] == kNoColumn, "column ",
                  k, " of the probabilities is for the class ", label,
                  "; each needs a class of its own, from 0 to ", options.n_classes - 1);
    columns[label] = k;
  }
  return columns;
}

SetOptions completed(SetOptions options, Index n_columns) {
  core::require_count("the number of columns of probabilities", n_columns, 1, kMostClasses);
  if (options.n_classes == 0) options.n_classes = n_columns;
  if (options.model_classes.empty()) {
    options.model_classes.resize(n_columns);
    std::iota(options.model_classes.begin(), options.model_classes.end(), 0);
  }
  return options;
}

}  // namespace

Vector label_scores(const ClassOutputs& outputs, std::span<const Index> labels,
                    const SetOptions& options, const Execution& execution) {
  const SetOptions full = completed(options, outputs.probabilities.cols);
  const std::vector<Index> columns = columns_of_classes(full);
  require_class_outputs(full, outputs);
  const Index n = std::ssize(labels);
  core::require_same_rows("labels", n, "probabilities", outputs.probabilities.rows);
  require_class_labels(labels, full.n_classes);
  Vector scores(n);
  const auto score_rows = [&](Index begin, Index end, int /*worker*/) {
    for (Index i = begin; i < end; ++i) {
      require_probabilities(outputs, i);
      const Index column = columns[labels[i]];
      scores[i] = column == kNoColumn ? kInfinity : score_of_column(full, outputs, i, column);
    }
  };
  core::parallel_blocks(execution, n, rows_per_set_task(full.n_classes), score_rows);
  return scores;
}

SetCalibration::State::State(ScoredLabels scored)
    : given(std::move(scored)),
      groups(given.labels, given.options.n_classes, given.strata, given.options.class_conditional,
             given.weights),
      sorted(groups.size()) {
  columns_of_classes(given.options);
  core::require_same_rows("scores", std::ssize(given.scores), "labels", std::ssize(given.labels));
  core::require_no_nan("scores", given.scores);
  for (Index group = 0; group < groups.size(); ++group) {
    sorted[group] = core::gather<double>(given.scores, groups.members(group));
    std::ranges::sort(sorted[group]);
    if (!groups.has_weights()) continue;
    std::vector<Index> rows(groups.members(group).begin(), groups.members(group).end());
    std::ranges::sort(rows, std::greater{}, [&](Index row) { return given.scores[row]; });
    std::vector<Index>& sums = highest.emplace_back(1, 0);
    for (const Index row : rows) sums.push_back(sums.back() + groups.copies(row));
  }
}

Index SetCalibration::State::n_reaching(Index group, double score) const {
  const Vector& scores = sorted[group];
  if (scores.empty()) return 0;
  // A binary search without branches, so that the processor overlaps those of several labels.
  Index below = 0;
  for (Index span = std::ssize(scores); span > 1; span -= span / 2) {
    below += static_cast<Index>(scores[below + span / 2 - 1] < score) * (span / 2);
  }
  return std::ssize(scores) - below - (scores[below] < score ? 1 : 0);
}

SetCalibration::SetCalibration(const ClassOutputs& outputs, std::span<const Index> labels,
                               const SetOptions& options, Strata strata, const Execution& execution)
    : SetCalibration(from_scores(label_scores(outputs, labels, options, execution), labels,
                                 completed(options, outputs.probabilities.cols), strata)) {}

SetCalibration SetCalibration::from_scores(VectorView scores, std::span<const Index> labels,
                                           const SetOptions& options, Strata strata,
                                           VectorView weights) {
  core::require_count("n_classes", options.n_classes, 1, kMostClasses);
  return SetCalibration(
      std::make_shared<const State>(ScoredLabels{completed(options, options.n_classes),
                                                 {labels.begin(), labels.end()},
                                                 {scores.begin(), scores.end()},
                                                 {strata.begin(), strata.end()},
                                                 {weights.begin(), weights.end()}}));
}

VectorView SetCalibration::scores() const { return state().given.scores; }

SetCalibration::SetCalibration(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const SetCalibration::State& SetCalibration::state() const {
  return core::held_by("SetCalibration", state_);
}

LabelSets SetCalibration::predict_set(const ClassOutputs& outputs, const SetRequest& request,
                                      const Execution& execution) const {
  return cross_sets({this, 1}, {&outputs, 1}, request, execution);
}

Matrix SetCalibration::p_values(const ClassOutputs& outputs, const TestRows& rows,
                                const Execution& execution) const {
  return cross_p_values({this, 1}, {&outputs, 1}, rows, execution);
}

SetCounts SetCalibration::counts(double confidence_level, Index stratum, double test_weight) const {
  return cross_counts({this, 1}, confidence_level, stratum, test_weight);
}

}  // namespace leaveout::conformal
