// Reads the record of a ConformalClassifier, and answers in the names of its data.
#include <algorithm>
#include <array>

#include "conformal/kernel_sets/saved.hpp"
#include "conformal/kernel_sets/state.hpp"
#include "conformal/serving/classifier.hpp"
#include "conformal/serving/estimator.hpp"
#include "conformal/serving/fit.hpp"
#include "conformal/sets/state.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

constexpr std::array kClassifierParameters = {
    "estimator",        "method",  "conformity_score", "class_conditional", "preprocessor",
    "calibration_size", "cv",      "raps_penalty",     "raps_free_ranks",   "random_state",
    "n_jobs",           "verbose", "check_order"};

void complete_names(std::string_view what, std::vector<Cell>& names, Index count) {
  if (names.empty()) {
    core::require(count <= 1'000'000, what, " go up to ", count - 1, "; number them without gaps");
    for (std::int64_t k = 0; k < count; ++k) names.emplace_back(k);
  }
  core::require(std::ssize(names) >= count, what, " has ", names.size(), " names but the fit has ",
                count, "; name each one, from 0 on");
  core::require(find_labels(names).size() == names.size(), what,
                " holds a name twice; let find_labels list them");
}

LabelSets sets_of_encoded(const LoadedClassifier& model, MatrixView x, const SetQuery& query,
                          const Execution& execution) {
  const std::vector<Index> codes = serving::number_strata(model.strata(), query.strata, x.rows);
  return model.classifier().predict_set(
      x, {query.confidence_levels, codes, query.allow_empty, query.shift_weights}, execution);
}

Matrix p_values_of_encoded(const LoadedClassifier& model, MatrixView x, const SetQuery& query,
                           const Execution& execution) {
  const std::vector<Index> codes = serving::number_strata(model.strata(), query.strata, x.rows);
  return model.classifier().p_values(x, {codes, query.shift_weights}, execution);
}

Matrix encode_numbers(const LoadedClassifier& model, MatrixView x) {
  core::require_shape("X", x);
  return serving::encode_table(model.columns(), x);
}

}  // namespace

std::vector<Index> serving::scored_strata(const Classifier& classifier) {
  const Classifier::State& state = classifier.state();
  std::vector<Index> strata =
      state.exact ? state.exact_strata : state.local_scores->state().given.strata;
  std::erase(strata, kUnscored);
  return strata;
}

LoadedClassifier::LoadedClassifier(Classifier classifier, ClassifierNames names,
                                   Guarantee guarantee)
    : classifier_(std::move(classifier)),
      names_(std::move(names)),
      guarantee_(std::move(guarantee)) {
  const Classifier::State& state = classifier_.state();
  names_.columns = serving::checked_columns(names_.columns, state.n_columns()).all;
  complete_names("classes", names_.classes, state.n_classes);
  core::require(std::ssize(names_.classes) == state.n_classes, "classes has ",
                names_.classes.size(), " names but the fit has ", state.n_classes);
  core::require(state.stratified || names_.strata.empty(),
                "strata were named, but the model was fitted without them; leave them out");
  if (!state.stratified) return;
  Index last = 0;
  for (const Index stratum : serving::scored_strata(classifier_)) last = std::max(last, stratum);
  core::require_count("the largest stratum", last, 0, Index{1} << 40);
  complete_names("strata", names_.strata, last + 1);
}

Matrix LoadedClassifier::predict_proba(const std::vector<Row>& rows,
                                       const Execution& execution) const {
  return classifier_.predict_proba(encode_rows(columns(), rows), execution);
}

Matrix LoadedClassifier::predict_proba(MatrixView x, const Execution& execution) const {
  return classifier_.predict_proba(encode_numbers(*this, x), execution);
}

LabelSets LoadedClassifier::predict_set(const std::vector<Row>& rows, const SetQuery& query,
                                        const Execution& execution) const {
  return sets_of_encoded(*this, encode_rows(columns(), rows), query, execution);
}

LabelSets LoadedClassifier::predict_set(MatrixView x, const SetQuery& query,
                                        const Execution& execution) const {
  return sets_of_encoded(*this, encode_numbers(*this, x), query, execution);
}

Matrix LoadedClassifier::p_values(const std::vector<Row>& rows, const SetQuery& query,
                                  const Execution& execution) const {
  return p_values_of_encoded(*this, encode_rows(columns(), rows), query, execution);
}

Matrix LoadedClassifier::p_values(MatrixView x, const SetQuery& query,
                                  const Execution& execution) const {
  return p_values_of_encoded(*this, encode_numbers(*this, x), query, execution);
}

LoadedClassifier serving::open_classifier(const Record& record, const Execution& execution) {
  const Record& state =
      fitted_state(record, "ConformalClassifier", "load_classifier", kClassifierParameters);
  const std::string& name = state.at("method_").text();
  core::require<Refusal>(name == "exact" || name == "local", "holds the method \"", name,
                         "\", which needs Python; C++ runs the default model's \"exact\" and "
                         "\"local\"");
  const Record& method = state.at("_method_");
  const Record& fit = state_of(state_of(method, kind_of(method)).at("fit"), "Fit");
  native_inputs(fit.at("inputs"));
  const Record& model =
      state_of(state_of(fit.at("learner"), "DefaultClassLearner").at("model"), "KernelClassifier");
  ClassifierNames names{read_encoder(model.at("_encoder_")),
                        read_labels(state.at("classes_"), "classes"), read_strata(state)};
  rename_columns(names.columns, state);
  Classifier classifier = read_held<Classifier>(model.at("_fit_"), "FittedClassifier", execution);
  core::require(classifier.state().stratified != names.strata.empty(),
                "the strata of the rows disagree with their names");
  return {std::move(classifier), std::move(names), read_guarantee(state.at("guarantee_"))};
}

LoadedClassifier load_classifier(const std::filesystem::path& path, const Execution& execution) {
  return serving::open_file(path, [&](const saving::Record& record) {
    return serving::open_classifier(record, execution);
  });
}

}  // namespace leaveout::conformal
