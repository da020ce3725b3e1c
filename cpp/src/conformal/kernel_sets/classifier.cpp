// Checks a question to the default classifier, and hands it to the exact or the local model.
#include "conformal/kernel_sets/exact_sets.hpp"
#include "conformal/kernel_sets/state.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/weights.hpp"

namespace leaveout::conformal {
namespace {

void require_answer_fits(const Classifier::State& model, MatrixView x) {
  core::require_shape("X", x);
  core::require_memory(16.0 * x.rows * model.n_classes, "a value for each row and class",
                       "use fewer rows at a time");
}

void require_question(const Classifier::State& model, MatrixView x, Strata strata) {
  require_answer_fits(model, x);
  core::require(x.rows == 0 || model.stratified != strata.empty(),
                model.stratified ? "the classifier was fitted with strata; give each row's"
                                 : "the classifier was fitted without strata; leave them out");
}

// A row may reach the model a little differently in two batches, as through a matrix product.
// Scores tie within 32 of these errors.
ClassOutputs with_room_for_ties(MatrixView probabilities) {
  return {.probabilities = probabilities, .epsilon = kSetTieTolerance / 32};
}

}  // namespace

Classifier::Classifier(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const Classifier::State& Classifier::state() const { return core::held_by("Classifier", state_); }

ClassifierMethod Classifier::method() const {
  return state().exact ? ClassifierMethod::exact : ClassifierMethod::local;
}

Index Classifier::n_classes() const { return state().n_classes; }

Guarantee Classifier::guarantee() const {
  Guarantee claim = weighted_guarantee(set_guarantee(state().stratified, state().class_conditional),
                                       state().has_weights() ? Weighting::shift : Weighting::none);
  claim.assumptions.emplace_back(
      "rows are in random order, or else this is an average over random_state");
  return claim;
}

Matrix Classifier::predict_proba(MatrixView x, const Execution& execution) const {
  const State& model = state();
  require_answer_fits(model, x);
  if (model.exact) return model.exact->predict_proba(x, execution);
  const Matrix known = conformal::predict_proba(*model.local, x, execution);
  Matrix all(x.rows, model.n_classes);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < known.cols(); ++k) all(i, model.local->classes[k]) = known(i, k);
  }
  return all;
}

LabelSets Classifier::predict_set(MatrixView x, const SetRequest& request,
                                  const Execution& execution) const {
  const State& model = state();
  require_question(model, x, request.test_strata);
  if (model.exact) return exact_sets(*model.exact, model.groups, x, request, execution);
  const Matrix known = conformal::predict_proba(*model.local, x, execution);
  return model.local_scores->predict_set(with_room_for_ties(known), request, execution);
}

Matrix Classifier::p_values(MatrixView x, const TestRows& rows, const Execution& execution) const {
  const State& model = state();
  require_question(model, x, rows.strata);
  if (model.exact) return exact_p_values(*model.exact, model.groups, x, rows, execution);
  const Matrix known = conformal::predict_proba(*model.local, x, execution);
  return model.local_scores->p_values(with_room_for_ties(known), rows, execution);
}

SetCounts Classifier::counts(double confidence_level, Index stratum, double test_weight) const {
  const State& model = state();
  if (!model.exact) return model.local_scores->counts(confidence_level, stratum, test_weight);
  return model.groups.counts(confidence_level, stratum, test_weight, model.exact->lone_classes());
}

Vector Classifier::training_scores() const {
  const State& model = state();
  if (!model.exact) return model.local_scores->state().given.scores;
  const ExactRows& rows = model.exact->rows();
  Vector scores;
  for (Index i = rows.n_unscored; i < std::ssize(rows.labels); ++i)
    scores.push_back(model.exact->base_score(i));
  return scores;
}

}  // namespace leaveout::conformal
