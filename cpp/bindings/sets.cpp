// The module leaveout._core.sets.
#include "sets.hpp"

#include <tuple>

#include "conformal/sets/rank_groups.hpp"
#include "conformal/sets/saved.hpp"
#include "leaveout/conformal/set_metrics.hpp"
#include "names.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::SetSummary, LEAVEOUT_FIELD(n_rows), LEAVEOUT_FIELD(coverage),
                LEAVEOUT_FIELD(coverage_low), LEAVEOUT_FIELD(coverage_high),
                LEAVEOUT_FIELD(mean_size), LEAVEOUT_FIELD(size_error), LEAVEOUT_FIELD(n_empty),
                LEAVEOUT_FIELD(n_single));

}  // namespace leaveout::saving

namespace leaveout::bindings {
namespace {

using namespace conformal;
using SetCalibrations = std::vector<SetCalibration>;
// The members of ClassOutputs, in order.
using ClassAnswer = std::tuple<Array, std::optional<Array>, double>;
using ClassAnswers = std::vector<ClassAnswer>;

ClassOutputs class_outputs(const ClassAnswer& answer) {
  return {matrix(std::get<0>(answer)), vector_or_empty(std::get<1>(answer)), std::get<2>(answer)};
}

std::vector<ClassOutputs> class_outputs(const ClassAnswers& answers) {
  std::vector<ClassOutputs> outputs;
  outputs.reserve(answers.size());
  for (const ClassAnswer& answer : answers) outputs.push_back(class_outputs(answer));
  return outputs;
}

void bind_set_calibration(py::module_& module) {
  bind_held<SetCalibration>(module, "SetCalibration")
      .def(py::init([](const Array& scores, const Indices& labels, const Record& options,
                       const std::optional<Indices>& strata, const std::optional<Array>& weights) {
        return without_gil([&] {
          return SetCalibration::from_scores(vector(scores), vector(labels),
                                             read<SetOptions>(options), vector_or_empty(strata),
                                             vector_or_empty(weights));
        });
      }))
      .def("scores", [](const SetCalibration& self) {
        return to_numpy(Vector(self.scores().begin(), self.scores().end()));
      });
  module.def("label_scores", [](const ClassAnswer& answer, const Indices& labels,
                                const Record& options, const Execution& run) {
    return to_numpy(without_gil([&] {
      return label_scores(class_outputs(answer), vector(labels), read<SetOptions>(options), run);
    }));
  });
  module.def("cross_sets", [](const SetCalibrations& folds, const ClassAnswers& answers,
                              const Record& request, const Execution& run) {
    return to_numpy(without_gil(
        [&] { return cross_sets(folds, class_outputs(answers), read<SetRequest>(request), run); }));
  });
  module.def("cross_p_values", [](const SetCalibrations& folds, const ClassAnswers& answers,
                                  const std::optional<Indices>& strata,
                                  const std::optional<Array>& weights, const Execution& run) {
    return to_numpy(without_gil([&] {
      return cross_p_values(folds, class_outputs(answers),
                            {vector_or_empty(strata), vector_or_empty(weights)}, run);
    }));
  });
  module.def("mean_probabilities", [](const SetCalibrations& folds, const ClassAnswers& answers) {
    return to_numpy(without_gil([&] { return mean_probabilities(folds, class_outputs(answers)); }));
  });
  module.def("cross_counts",
             [](const SetCalibrations& folds, double level, Index stratum, double weight) {
               return to_record(cross_counts(folds, level, stratum, weight));
             });
  module.def("cross_set_guarantee", [](const SetCalibrations& folds, bool is_partition) {
    return to_record(cross_set_guarantee(folds, is_partition));
  });
}

}  // namespace

py::array to_numpy(LabelSets sets) {
  std::vector<Index> shape = {sets.rows(), sets.classes(), sets.levels()};
  return adopt<std::uint8_t>(std::move(sets), std::move(shape)).view("bool");
}

void bind_sets(py::module_&& module) {
  module.attr("MOST_CLASSES") = kMostClasses;
  module.attr("SCORES") = names_of<SetScore>();
  bind_set_calibration(module);
  module.def("set_guarantee", [](bool per_stratum, bool class_conditional) {
    return to_record(set_guarantee(per_stratum, class_conditional));
  });
  module.def("row_draws", [](const Array& x, std::uint64_t seed) {
    return to_numpy(without_gil([&] { return row_draws(matrix(x), seed); }));
  });
  module.def("sparse_row_draws", [](const Indices& row_starts, const Indices& columns,
                                    const Array& values, std::uint64_t seed) {
    return to_numpy(without_gil(
        [&] { return row_draws(vector(row_starts), vector(columns), vector(values), seed); }));
  });
  module.def("shares_from_margins", [](const Array& margins) {
    return to_numpy(without_gil([&] { return shares_from_margins(matrix(margins)); }));
  });
  module.def("summarize_sets", [](const Indices& labels, const ArrayOf<std::uint8_t>& sets,
                                  const std::optional<Indices>& groups) {
    return to_record(without_gil(
        [&] { return summarize_sets(vector(labels), matrix(sets), vector_or_empty(groups)); }));
  });
}

}  // namespace leaveout::bindings
