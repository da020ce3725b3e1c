// The module leaveout._core.risk: thresholds, Venn-Abers probabilities and outliers.
#include "leaveout/conformal/risk.hpp"

#include "convert.hpp"
#include "leaveout/conformal/outliers.hpp"
#include "leaveout/conformal/venn_abers.hpp"
#include "record.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(conformal::LossTrend, "rising", "falling", "mixed");
LEAVEOUT_FIELDS(conformal::RiskOptions, LEAVEOUT_FIELD(target), LEAVEOUT_FIELD(confidence_level),
                LEAVEOUT_FIELD(thresholds), LEAVEOUT_FIELD(seed), LEAVEOUT_FIELD(monotone));

LEAVEOUT_FIELDS(conformal::RiskThreshold, LEAVEOUT_FIELD(threshold), LEAVEOUT_FIELD(passed),
                LEAVEOUT_FIELD(estimate), LEAVEOUT_FIELD(flagged_share),
                LEAVEOUT_FIELD(rows_needed), LEAVEOUT_FIELD(curve_thresholds),
                LEAVEOUT_FIELD(curve_estimates), LEAVEOUT_FIELD(guarantee));

// Python saves these two as they cross, so their names are part of the saved format.
LEAVEOUT_FIELDS(conformal::VennAbersSteps, LEAVEOUT_FIELD(scores), LEAVEOUT_FIELD(lower),
                LEAVEOUT_FIELD(upper));
LEAVEOUT_FIELDS(conformal::VennAbersFit, LEAVEOUT_FIELD(columns), LEAVEOUT_FIELD(epsilon));

}  // namespace leaveout::saving

namespace leaveout::bindings {
namespace {

using namespace conformal;

void bind_thresholds(py::module_& module) {
  for (const auto& [name, control] : {std::pair("control_recall", &control_recall),
                                      std::pair("control_precision", &control_precision)}) {
    module.def(name, [control = control](const Array& scores, const ArrayOf<std::uint8_t>& labels,
                                         const Record& options) {
      return to_record(without_gil(
          [&] { return control(matrix(scores), matrix(labels), read<RiskOptions>(options), {}); }));
    });
  }
  module.def("control_loss", [](const Array& scores, const py::function& loss,
                                const Record& options) {
    const RowLoss ask = [&](LabelFlags flagged) {
      const py::gil_scoped_acquire acquired;
      const Array losses = loss(ArrayOf<std::uint8_t>({flagged.rows, flagged.cols}, flagged.data));
      const VectorView values = vector(losses);
      return Vector(values.begin(), values.end());
    };
    return to_record(
        without_gil([&] { return control_loss(matrix(scores), ask, read<RiskOptions>(options)); }));
  });
}

void bind_venn_abers(py::module_& module) {
  module.def("fit_venn_abers", [](const Array& scores, const ArrayOf<Index>& labels, double epsilon,
                                  const Execution& run) {
    return to_record(
        without_gil([&] { return fit_venn_abers(matrix(scores), vector(labels), epsilon, run); }));
  });
  for (const auto& [name, answer] :
       {std::pair("venn_abers_pairs", &venn_abers_pairs),
        std::pair("venn_abers_probabilities", &venn_abers_probabilities)}) {
    module.def(
        name, [answer = answer](const Record& fit, const Array& scores, const Execution& run) {
          return to_numpy(
              without_gil([&] { return answer(read<VennAbersFit>(fit), matrix(scores), run); }));
        });
  }
  module.def("venn_abers_guarantee", [](const Record& fit) {
    return to_record(venn_abers_guarantee(read<VennAbersFit>(fit)));
  });
}

void bind_outliers(py::module_& module) {
  module.def("outlier_p_values",
             [](const Array& clean, const Array& tests, double epsilon, const Execution& run) {
               return to_numpy(without_gil(
                   [&] { return outlier_p_values(vector(clean), vector(tests), epsilon, run); }));
             });
  module.def("outlier_guarantee", [] { return to_record(outlier_guarantee()); });
  py::class_<NeighborDetector>(module, "NeighborDetector")
      .def(py::init([](const Array& x, const ArrayOf<Index>& variables, const Execution& run) {
        return without_gil([&] { return NeighborDetector(matrix(x), vector(variables), run); });
      }))
      .def("scores", [](const NeighborDetector& detector, const Array& x, const Execution& run) {
        return to_numpy(without_gil([&] { return detector.scores(matrix(x), run); }));
      });
}

}  // namespace

void bind_risk(py::module_&& module) {
  bind_thresholds(module);
  bind_venn_abers(module);
  bind_outliers(module);
}

}  // namespace leaveout::bindings
