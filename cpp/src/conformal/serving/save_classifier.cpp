// Writes a Classifier as the record that Python writes for the same fit.
#include <numeric>

#include "conformal/kernel_sets/saved.hpp"
#include "conformal/kernel_sets/state.hpp"
#include "conformal/saved/scores.hpp"
#include "conformal/serving/classifier.hpp"
#include "conformal/serving/estimator.hpp"
#include "saving/archive.hpp"
#include "saving/fields.hpp"

namespace leaveout::conformal {
namespace serving {
namespace {

// scikit-learn takes numbers and flags only in arrays of their own type.
Record make_classes(const std::vector<Cell>& classes) {
  std::vector<std::int64_t> wholes;
  std::vector<std::uint8_t> flags;
  Vector numbers;
  for (const Cell& name : classes) {
    if (const auto* flag = std::get_if<bool>(&name)) flags.push_back(*flag ? 1 : 0);
    if (const auto* number = std::get_if<double>(&name)) numbers.push_back(*number);
    if (const auto* whole = std::get_if<std::int64_t>(&name)) wholes.push_back(*whole);
  }
  if (wholes.size() == classes.size()) return saving::to_record(std::move(wholes));
  if (numbers.size() == classes.size()) return saving::to_record(std::move(numbers));
  if (flags.size() < classes.size()) return make_labels(classes);
  saving::Array array = saving::array_of(std::move(flags), {std::ssize(classes)});
  array.element = saving::Element::boolean;
  return {std::move(array)};
}

Record make_class_learner(const LoadedClassifier& named, const Columns& columns) {
  Record::Map model;
  columns.add_to(model);
  put(model, "_fit_", make_held("FittedClassifier", saved_form(named.classifier())));
  put(model, "classes_", make_classes(named.classes()));
  put(model, "_encoder_", make_encoder(columns.all));
  std::vector<Index> known(named.classes().size());
  std::iota(known.begin(), known.end(), 0);
  Record::Map learner;
  put(learner, "model", make_object("KernelClassifier", std::move(model)));
  put(learner, "unfitted", Record{});
  put(learner, "labels", make_classes(named.classes()));
  put(learner, "known", saving::to_record(std::move(known)));
  put(learner, "columns", Record{});
  return make_object("DefaultClassLearner", std::move(learner));
}

// A Classifier does not keep the order of its rows, and a fitted partition is only counted.
Record make_class_partition(const Classifier& classifier) {
  const Classifier::State& state = classifier.state();
  const std::vector<Index> strata = scored_strata(classifier);
  std::vector<Index> roles = strata;
  roles.insert(roles.end(),
               state.exact ? state.exact->rows().n_unscored : state.local->points.tree.size(),
               kUnscored);
  return make_partition(roles, state.stratified ? saving::to_record(strata) : Record{});
}

}  // namespace

Record make_classifier(const Classifier& classifier, const ClassifierNames& names) {
  const LoadedClassifier named(classifier, names, classifier.guarantee());
  const Columns columns{named.columns(), !names.columns.empty()};
  const std::string name = classifier.method() == ClassifierMethod::exact ? "exact" : "local";
  Record::Map fit;
  put(fit, "partition", make_class_partition(classifier));
  put(fit, "inputs", make_inputs({}));
  put(fit, "learner", make_class_learner(named, columns));
  Record::Map method;
  put(method, "name", name);
  put(method, "fit", make_object("Fit", std::move(fit)));

  Record::Map state;
  columns.add_to(state);
  put(state, "strata_", named.strata().empty() ? Record{} : make_labels(named.strata()));
  put(state, "_method_", make_object("DefaultSets", std::move(method)));
  put(state, "method_", name);
  put(state, "classes_", make_classes(named.classes()));
  if (classifier.state().has_weights())
    put(state, "_weighting_", saving::to_record(Weighting::shift));
  put(state, "guarantee_", make_guarantee(named.guarantee()));
  Record::Map parameters;
  put(parameters, "class_conditional", classifier.state().class_conditional);
  return make_object("ConformalClassifier", std::move(state), std::move(parameters));
}

}  // namespace serving

void save_classifier(const Classifier& classifier, const std::filesystem::path& path,
                     const ClassifierNames& names) {
  saving::write_archive(serving::make_classifier(classifier, names), path);
}

}  // namespace leaveout::conformal
