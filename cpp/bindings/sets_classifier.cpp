// The default classifier.
#include "conformal/kernel_sets/saved.hpp"
#include "sets.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(conformal::ClassifierMethod, "auto", "exact", "local");
LEAVEOUT_FIELDS(conformal::ClassifierOptions, LEAVEOUT_FIELD(method),
                LEAVEOUT_FIELD(class_conditional), LEAVEOUT_FIELD(variables), LEAVEOUT_FIELD(seed),
                LEAVEOUT_FIELD(shift_weights));
LEAVEOUT_FIELDS(conformal::ClassifierRoles, LEAVEOUT_FIELD(method), LEAVEOUT_FIELD(strata),
                LEAVEOUT_FIELD(stratified));

}  // namespace leaveout::saving

namespace leaveout::bindings {

using namespace conformal;

void bind_classifier(py::module_&& module) {
  bind_held<Classifier>(module, "FittedClassifier")
      .def("probabilities",
           [](const Classifier& model, const Array& x, const Execution& run) {
             return to_numpy(without_gil([&] { return model.predict_proba(matrix(x), run); }));
           })
      .def(
          "sets",
          [](const Classifier& model, const Array& x, const Record& request, const Execution& run) {
            return to_numpy(without_gil(
                [&] { return model.predict_set(matrix(x), read<SetRequest>(request), run); }));
          })
      .def("p_values",
           [](const Classifier& model, const Array& x, const std::optional<Indices>& strata,
              const std::optional<Array>& weights, const Execution& run) {
             return to_numpy(without_gil([&] {
               return model.p_values(matrix(x), {vector_or_empty(strata), vector_or_empty(weights)},
                                     run);
             }));
           })
      .def("scores", [](const Classifier& model) { return to_numpy(model.training_scores()); })
      .def("counts", [](const Classifier& model, double level, Index stratum, double weight) {
        return to_record(model.counts(level, stratum, weight));
      });
  module.def("draw_roles", [](const Indices& labels, const Record& options,
                              const std::optional<Indices>& strata) {
    return to_record(without_gil([&] {
      return draw_classifier_roles(vector(labels), read<ClassifierOptions>(options),
                                   vector_or_empty(strata));
    }));
  });
  module.def("fit", [](const Array& x, const Indices& labels, const Record& options,
                       const Record& roles, const Execution& run) {
    return without_gil([&] {
      return fit_classifier_with_roles(matrix(x), vector(labels), read<ClassifierOptions>(options),
                                       read<ClassifierRoles>(roles), run);
    });
  });
}

}  // namespace leaveout::bindings
