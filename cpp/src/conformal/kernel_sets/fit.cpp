// Draws the rows that give no score, learns from those alone, and fits.
#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "conformal/kernel_sets/state.hpp"
#include "core/checks.hpp"
#include "core/random.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/local.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// A class without rows would take a share of every probability, and the proof has no such class.
Index count_classes(std::span<const Index> labels) {
  core::require_count("the number of rows", std::ssize(labels), 1, Index{1} << 40);
  require_class_labels(labels, kMostClasses);
  std::vector<bool> occurs(std::ranges::max(labels) + 1);
  for (const Index label : labels) occurs[label] = true;
  const auto absent = std::find(occurs.begin(), occurs.end(), false);
  core::require(absent == occurs.end(), "labels has no row of class ", absent - occurs.begin(),
                "; number the classes from 0 without gaps, as find_labels and encode_labels do");
  return std::ssize(occurs);
}

void require_exact_size(Index n_rows) {
  core::require<SizeLimitExceeded>(n_rows <= kMostExactKernelRows, "X has ", n_rows,
                                   " rows, above the exact method's limit of ",
                                   kMostExactKernelRows, "; use the local method");
}

ClassifierMethod settle_method(ClassifierMethod method, Index n_rows, Strata groups) {
  if (method != ClassifierMethod::automatic) return method;
  const bool local = n_rows > kMostExactKernelRows ||
                     (n_rows > kMostRowsForExactSets && prefers_local(n_rows, groups));
  return local ? ClassifierMethod::local : ClassifierMethod::exact;
}

// A group too small to spare rows gives them all scores. If that leaves the local model none of a
// class, the class is in every set. So its groups keep only the scores that 90% needs, or half.
void fit_on_small_classes(const RankGroups& members, std::span<const Index> labels,
                          std::uint64_t seed, std::vector<Index>& drawn) {
  std::vector<bool> is_fitted(std::ranges::max(labels) + 1);
  for (Index i = 0; i < std::ssize(labels); ++i) {
    if (drawn[i] == kUnscored) is_fitted[labels[i]] = true;
  }
  core::Random random(seed, 2);
  const Index needed = scores_needed(0.9);
  for (Index group = 0; group < members.size(); ++group) {
    const std::span<const Index> rows = members.members(group);
    const Index size = std::ssize(rows);
    if (size == 0 || is_fitted[labels[rows.front()]]) continue;
    for (const Index k : random.subset(size, size > needed ? size - needed : size / 2)) {
      drawn[rows[k]] = kUnscored;
    }
  }
}

struct Sides {
  std::vector<Index> learning;
  std::vector<Index> scored;
};

Vector weights_of(const ClassifierOptions& options, std::span<const Index> rows) {
  return options.shift_weights.empty() ? Vector()
                                       : core::gather<double>(options.shift_weights, rows);
}

void fit_exact(MatrixView x, std::span<const Index> labels, const ClassifierOptions& options,
               Strata strata, const Sides& sides, Classifier::State& state,
               const Execution& execution) {
  require_exact_size(x.rows);
  const Index size = std::ssize(sides.learning);
  const std::vector<Index> pilot = core::gather<Index>(
      sides.learning, core::Random(options.seed, 1).subset(size, std::min(size, kMostTuningRows)));
  ExactRows rows;
  rows.kernel = tune_class_kernel(core::gather_rows(x, pilot), core::gather(labels, pilot),
                                  options.variables, execution);
  rows.n_classes = state.n_classes;
  rows.n_unscored = size;
  std::vector<Index> order = sides.learning;
  order.insert(order.end(), sides.scored.begin(), sides.scored.end());
  rows.points = to_points(rows.kernel.map, core::gather_rows(x, order), execution);
  rows.labels = core::gather(labels, order);
  state.set_exact(std::move(rows), core::gather(strata, order), weights_of(options, order),
                  execution);
}

void fit_and_calibrate(MatrixView x, std::span<const Index> labels,
                       const ClassifierOptions& options, Strata strata, const Sides& sides,
                       Classifier::State& state, const Execution& execution) {
  core::require(!sides.learning.empty(), "every row gives a score, which leaves none to fit on");
  state.local = std::make_unique<LocalClassifier>(fit_local_classifier(
      core::gather_rows(x, sides.learning), core::gather(labels, sides.learning), options.variables,
      options.seed, execution));
  const Matrix probabilities =
      predict_proba(*state.local, core::gather_rows(x, sides.scored), execution);
  const SetOptions scoring{.class_conditional = options.class_conditional,
                           .n_classes = state.n_classes,
                           .model_classes = state.local->classes};
  const std::vector<Index> scored = core::gather(labels, sides.scored);
  state.local_scores = std::make_unique<SetCalibration>(SetCalibration::from_scores(
      label_scores(ClassOutputs{probabilities}, scored, scoring, execution), scored, scoring,
      core::gather(strata, sides.scored), weights_of(options, sides.scored)));
}

}  // namespace

void Classifier::State::set_exact(ExactRows rows, std::vector<Index> strata, Vector weights,
                                  const Execution& execution) {
  core::require_same_rows("strata", std::ssize(strata), "X", std::ssize(rows.labels));
  for (Index i = 0; i < std::ssize(strata); ++i) {
    core::require((strata[i] == kUnscored) == (i < rows.n_unscored),
                  "the classifier is damaged in its strata; fit it again");
  }
  rows.n_classes = n_classes;
  groups = RankGroups(rows.labels, n_classes, strata, class_conditional, weights);
  exact = std::make_unique<ExactModel>(std::move(rows), execution);
  exact_strata = std::move(strata);
  exact_weights = std::move(weights);
}

// Rows are drawn within the groups that labels are ranked in. Drawing within the classes otherwise
// would leave the scored rows with other shares of them than a test row has.
ClassifierRoles draw_classifier_roles(std::span<const Index> labels,
                                      const ClassifierOptions& options, Strata strata) {
  const Index n = std::ssize(labels);
  const RankGroups members(labels, count_classes(labels), strata, options.class_conditional, {});
  std::vector<Index> groups(n, kUnscored);
  for (Index group = 0; group < members.size(); ++group) {
    for (const Index row : members.members(group)) groups[row] = group;
  }
  const ClassifierMethod method = settle_method(options.method, n, groups);
  if (method == ClassifierMethod::exact) require_exact_size(n);
  std::vector<Index> drawn = method == ClassifierMethod::exact
                                 ? draw_class_pilot(n, groups, options.seed)
                                 : draw_local_split(n, groups, options.seed);
  if (method == ClassifierMethod::local && options.class_conditional) {
    fit_on_small_classes(members, labels, options.seed, drawn);
  }
  for (Index i = 0; i < n; ++i) {
    if (drawn[i] != kUnscored) drawn[i] = stratum_at(strata, i);
  }
  return {method, std::move(drawn), !strata.empty()};
}

Classifier fit_classifier_with_roles(MatrixView x, std::span<const Index> labels,
                                     const ClassifierOptions& options, const ClassifierRoles& roles,
                                     const Execution& execution) {
  core::require_no_infinity("X", x);
  core::require_count("the number of columns", x.cols, 1, 1'000'000);
  core::require_same_rows("labels", std::ssize(labels), "X", x.rows);
  core::require_same_rows("the roles", std::ssize(roles.strata), "X", x.rows);
  require_strata("the roles", roles.strata, x.rows);
  if (!options.shift_weights.empty())
    require_weights("shift_weights", options.shift_weights, x.rows);
  auto state = std::make_shared<Classifier::State>();
  state->n_classes = count_classes(labels);
  state->class_conditional = options.class_conditional;
  state->stratified = roles.stratified;
  Sides sides;
  for (Index i = 0; i < x.rows; ++i) {
    (roles.strata[i] == kUnscored ? sides.learning : sides.scored).push_back(i);
  }
  const bool is_exact = settle_method(roles.method, x.rows, {}) == ClassifierMethod::exact;
  (is_exact ? fit_exact : fit_and_calibrate)(x, labels, options, roles.strata, sides, *state,
                                             execution);
  return Classifier(std::move(state));
}

Classifier fit_classifier(MatrixView x, std::span<const Index> labels,
                          const ClassifierOptions& options, Strata strata,
                          const Execution& execution) {
  return fit_classifier_with_roles(x, labels, options,
                                   draw_classifier_roles(labels, options, strata), execution);
}

}  // namespace leaveout::conformal
