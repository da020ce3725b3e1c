// Scores around any model, CV+, and distributions.
#include "conformal.hpp"
#include "leaveout/conformal/cross.hpp"

namespace leaveout::bindings {
namespace {

using namespace conformal;
using Folds = std::vector<SplitCalibration>;

MatrixView matrix_or_empty(const std::optional<Array>& array) {
  return array ? matrix(*array) : MatrixView();
}

void bind_distribution(py::module_& module) {
  py::class_<Distribution>(module, "Distribution")
      .def("within", [](const Distribution& self, double low,
                        double high) { return self.within({low, high}); })
      .def("cdf",
           [](const Distribution& self, const Array& y, const Array& u, const Execution& run) {
             return to_numpy(without_gil([&] { return self.cdf(vector(y), vector(u), run); }));
           })
      .def("quantiles",
           [](const Distribution& self, const Vector& probabilities, const Execution& run) {
             return to_numpy(without_gil([&] { return self.quantiles(probabilities, run); }));
           })
      .def("predict_interval",
           [](const Distribution& self, const Vector& levels, const Record& side,
              const Execution& run) {
             return to_numpy(
                 without_gil([&] { return self.predict_interval(levels, read<Side>(side), run); }));
           })
      .def("mean",
           [](const Distribution& self, const Execution& run) {
             return to_numpy(without_gil([&] { return self.mean(run); }));
           })
      .def("crps",
           [](const Distribution& self, const Array& y, const Execution& run) {
             return to_numpy(without_gil([&] { return self.crps(vector(y), run); }));
           })
      // Without this, pickle's protocols 0 and 1 would end the process.
      .def("__reduce__", [](const py::object& /*self*/) {
        throw py::type_error("cannot pickle a Distribution; make it again from its fit");
      });
  module.def("distribution_guarantee",
             [](bool per_stratum) { return to_record(distribution_guarantee(per_stratum)); });
}

void bind_split(py::module_& module) {
  bind_held<SplitCalibration>(module, "SplitCalibration")
      .def(py::init([](const Record& score, const Record& outputs, const Array& y,
                       const std::optional<Indices>& strata, const std::optional<Array>& weights) {
        return without_gil([&] {
          return SplitCalibration(read<ConformityScore>(score), read<ModelOutputs>(outputs),
                                  vector(y), vector_or_empty(strata), vector_or_empty(weights));
        });
      }))
      .def("signed_scores",
           [](const SplitCalibration& self) { return to_numpy(self.signed_scores()); })
      .def("predict_interval",
           [](const SplitCalibration& self, const Record& outputs, const Record& request) {
             return to_numpy(without_gil([&] {
               return self.predict_interval(read<ModelOutputs>(outputs),
                                            read<SplitRequest>(request));
             }));
           })
      .def("distribution", [](const SplitCalibration& self, const Record& outputs,
                              const std::optional<Indices>& strata) {
        return without_gil([&] {
          return self.predict_distribution(read<ModelOutputs>(outputs), vector_or_empty(strata));
        });
      });
  module.def("require_labels", [](const Record& score, const Array& y, double low, double high) {
    require_labels(read<ConformityScore>(score), vector(y));
    require_within({low, high}, vector(y));
  });
}

void bind_error_scale(py::module_& module) {
  bind_held<ErrorScale>(module, "ErrorScale")
      .def("predict",
           [](const ErrorScale& self, const Record& outputs, const std::optional<Array>& x) {
             return to_record(without_gil(
                 [&] { return self.predict(read<ModelOutputs>(outputs), matrix_or_empty(x)); }));
           });
  module.def("fit_error_scale", [](const Record& score, const Record& outputs, const Array& y,
                                   const std::optional<Array>& x) {
    return without_gil([&] {
      return fit_error_scale(read<ConformityScore>(score), read<ModelOutputs>(outputs), vector(y),
                             matrix_or_empty(x));
    });
  });
}

void bind_cross(py::module_& module) {
  module.def("cross_intervals", [](const Folds& folds, const Record& outputs, const Record& request,
                                   const Execution& run) {
    return to_numpy(without_gil([&] {
      return cross_intervals(folds, read<std::vector<ModelOutputs>>(outputs),
                             read<SplitRequest>(request), run);
    }));
  });
  module.def("cross_guarantee", [](const Folds& folds, bool is_partition) {
    return to_record(cross_guarantee(folds, is_partition));
  });
  module.def("why_infinite",
             [](const Folds& folds, double level, Index stratum, const Record& side) {
               return to_record(why_infinite(folds, level, stratum, read<Side>(side)));
             });
}

}  // namespace

void bind_scores(py::module_& module) {
  bind_distribution(module);
  bind_split(module);
  bind_error_scale(module);
  bind_cross(module);
}

}  // namespace leaveout::bindings
