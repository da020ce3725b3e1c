// The local model.
#include "conformal.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/local/state.hpp"

namespace leaveout::bindings {

using namespace conformal;

void bind_local(py::module_& module) {
  bind_held<LocalModel>(module, "FittedLocal")
      .def_property_readonly(
          "target_transform",
          [](const LocalModel& model) { return to_record(kind_of(model.state().units.map)); })
      .def("trend_options",
           [](const LocalModel& model) { return to_record(model.trend_options()); })
      .def("predict",
           [](const LocalModel& model, const Array& x, const Execution& run) {
             return to_numpy(without_gil([&] { return model.predict(matrix(x), run); }));
           })
      .def("scores",
           [](const LocalModel& model, const Array& x, const Array& y, const Execution& run) {
             return to_numpy(without_gil([&] { return model.scores(matrix(x), vector(y), run); }));
           })
      .def("distribution",
           [](const LocalModel& model, const Array& x, const Calibration& scores,
              const std::optional<Indices>& strata, const Execution& run) {
             return without_gil([&] {
               return model.predict_distribution(matrix(x), scores, vector_or_empty(strata), run);
             });
           })
      .def("predict_interval",
           [](const LocalModel& model, const Array& x, const Calibration& scores,
              const Record& request, const Execution& run) {
             return to_numpy(without_gil([&] {
               return model.predict_interval(matrix(x), scores, read<IntervalRequest>(request),
                                             run);
             }));
           })
      .def("intervals", [](const LocalModel& model, const Array& x, const Array& thresholds,
                           const Execution& run) {
        return to_numpy(
            without_gil([&] { return model.intervals(matrix(x), matrix(thresholds), run); }));
      });
  module.def(
      "fit_local", [](const Array& x, const Array& y, const Record& options, const Execution& run) {
        return without_gil(
            [&] { return fit_local(matrix(x), vector(y), read<LocalOptions>(options), run); });
      });
  module.def("prefers_local", [](Index rows, const std::optional<Indices>& strata) {
    return prefers_local(rows, vector_or_empty(strata));
  });
  module.def("draw_local_split",
             [](Index rows, const std::optional<Indices>& strata, std::uint64_t seed) {
               return to_numpy(draw_local_split(rows, vector_or_empty(strata), seed));
             });
}

}  // namespace leaveout::bindings
