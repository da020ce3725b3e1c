// From scores to thresholds, p-values and intervals.
#include "conformal.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/rounding.hpp"
#include "leaveout/conformal/split.hpp"

namespace leaveout::bindings {
namespace {

using namespace conformal;

Calibration calibrate(const Array& scores, const std::optional<Indices>& strata,
                      const std::optional<Array>& weights) {
  const auto copy = [](auto values) { return std::vector(values.begin(), values.end()); };
  return without_gil([&] {
    CalibrationScores given;
    given.scores = copy(vector(scores));
    given.strata = copy(vector_or_empty(strata));
    given.weights = copy(vector_or_empty(weights));
    return Calibration(std::move(given));
  });
}

void bind_class(py::module_& module) {
  bind_held<Calibration>(module, "Calibration")
      .def(py::init(&calibrate))
      .def("scores",
           [](const Calibration& calibration) {
             return to_numpy(Vector(calibration.given().scores));
           })
      .def(
          "thresholds",
          [](const Calibration& calibration, const Vector& levels, const Record& tail, Index n_rows,
             const std::optional<Indices>& strata, const std::optional<Array>& weights) {
            const TestRows rows{vector_or_empty(strata), vector_or_empty(weights)};
            return to_numpy(without_gil(
                [&] { return calibration.thresholds(levels, read<Tail>(tail), n_rows, rows); }));
          })
      .def("p_values",
           [](const Calibration& calibration, const Array& scores, const Record& tail,
              const std::optional<Indices>& strata, const std::optional<Array>& weights,
              double tolerance, double epsilon, const Execution& run) {
             const TestRows rows{vector_or_empty(strata), vector_or_empty(weights)};
             const Ties ties{tolerance, epsilon};
             return to_numpy(without_gil([&] {
               return calibration.p_values(vector(scores), read<Tail>(tail), rows, ties, run);
             }));
           })
      .def("why_infinite",
           [](const Calibration& calibration, double level, Index stratum, double weight) {
             return to_record(calibration.why_infinite(level, stratum, Tail::both, weight));
           });
}

}  // namespace

void bind_calibration(py::module_& module) {
  bind_class(module);
  module.def("scores_needed", &scores_needed);
  module.def("conformal_quantile", [](const Array& scores, double level) {
    return conformal_quantile(vector(scores), level);
  });
  module.def("coverage_guarantee",
             [](bool per_stratum) { return to_record(coverage_guarantee(per_stratum)); });
  module.def("split_intervals", [](const Array& scores, const Array& predictions,
                                   const Record& request) {
    return to_numpy(without_gil([&] {
      return split_intervals(vector(scores), vector(predictions), read<IntervalRequest>(request));
    }));
  });
  module.def("allow_for_rounding", [](const Array& intervals, const Array& predictions,
                                      double epsilon, double typical) {
    return to_numpy(without_gil([&] {
      return allow_for_rounding(matrix(intervals), vector(predictions), epsilon, typical);
    }));
  });
  module.def("typical_size", [](const Array& values) {
    return without_gil([&] { return typical_size(vector(values)); });
  });
}

}  // namespace leaveout::bindings
