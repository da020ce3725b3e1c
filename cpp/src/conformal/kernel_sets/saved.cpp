#include "conformal/kernel_sets/saved.hpp"

#include "conformal/kernel_sets/state.hpp"
#include "conformal/saved/parts.hpp"
#include "conformal/sets/saved.hpp"
#include "conformal/sets/state.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::PointMap, LEAVEOUT_FIELD(places), LEAVEOUT_FIELD(variables),
                LEAVEOUT_FIELD(scaling), LEAVEOUT_FIELD(whitener));
LEAVEOUT_FIELDS(conformal::ClassKernel, LEAVEOUT_FIELD(map), LEAVEOUT_FIELD(covariance),
                LEAVEOUT_FIELD(sharpness));
LEAVEOUT_FIELDS(conformal::ExactRows, LEAVEOUT_FIELD(kernel), visit("points", value.points.values),
                visit("noise_scales", value.points.noise_scales), LEAVEOUT_FIELD(labels),
                LEAVEOUT_FIELD(n_unscored));
LEAVEOUT_FIELDS(conformal::ClassTrend, LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(coefficients));
// All but the tree.
LEAVEOUT_FIELDS(conformal::LocalClassifier, LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(classes),
                LEAVEOUT_FIELD(trend), visit("starts", value.points.starts),
                visit("labels", value.points.classes), visit("counts", value.points.counts),
                LEAVEOUT_FIELD(blend));

}  // namespace leaveout::saving

namespace leaveout::conformal {
namespace {

void restore_local(const saving::Record& saved, Classifier::State& state,
                   const Execution& execution) {
  state.local = std::make_unique<LocalClassifier>(saving::read<LocalClassifier>(saved.at("local")));
  LocalClassifier& model = *state.local;
  model.points.tree = restore_tree(saved.at("points"), execution);
  require_local_classifier(model);
  state.local_scores =
      std::make_unique<SetCalibration>(restore<SetCalibration>(saved.at("scores"), execution));
  const SetOptions& options = state.local_scores->state().given.options;
  core::require(options.model_classes == model.classes && options.n_classes == state.n_classes,
                "the classifier is damaged in its classes; fit it again");
}

}  // namespace

saving::Record saved_form(const Classifier& classifier) {
  const Classifier::State& state = classifier.state();
  saving::Record::Map entries;
  entries.emplace_back("n_classes", saving::to_record(state.n_classes));
  entries.emplace_back("class_conditional", saving::to_record(state.class_conditional));
  entries.emplace_back("stratified", saving::to_record(state.stratified));
  if (state.exact) {
    entries.emplace_back("exact", record_without(state.exact->rows(), {}));
    entries.emplace_back("strata", saving::to_record(state.exact_strata));
    if (state.has_weights())
      entries.emplace_back("weights", saving::to_record(state.exact_weights));
  } else {
    entries.emplace_back("local", record_without(*state.local, {}));
    entries.emplace_back("points", saved_tree(state.local->points.tree));
    entries.emplace_back("scores", saved_form(*state.local_scores));
  }
  return {std::move(entries)};
}

template <>
Classifier restore<Classifier>(const saving::Record& saved, const Execution& execution) {
  require_matrices_have_columns(saved);
  auto state = std::make_shared<Classifier::State>();
  state->n_classes = saved.at("n_classes").integer();
  state->class_conditional = saved.at("class_conditional").flag();
  state->stratified = saved.at("stratified").flag();
  if (const saving::Record* rows = saved.find("exact")) {
    const saving::Record* weights = saved.find("weights");
    state->set_exact(saving::read<ExactRows>(*rows),
                     saving::read<std::vector<Index>>(saved.at("strata")),
                     weights != nullptr ? saving::read<Vector>(*weights) : Vector(), execution);
  } else {
    restore_local(saved, *state, execution);
  }
  return Classifier(std::move(state));
}

}  // namespace leaveout::conformal
