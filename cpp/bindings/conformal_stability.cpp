// Intervals from stability bounds or from refits, and bagging.
#include "conformal.hpp"
#include "conformal/stability/intervals.hpp"
#include "leaveout/conformal/refitting.hpp"

namespace leaveout::bindings {
namespace {

using namespace conformal;
using Bounds = std::vector<StabilityBound>;

// Lets the engine, which runs without the GIL, call a Python function that returns predictions.
auto predictions_from(const py::function& function) {
  return [&function](auto... arguments) {
    const py::gil_scoped_acquire acquired;
    const Array answer(function(arguments...));
    const VectorView predictions = vector(answer);
    return Vector(predictions.begin(), predictions.end());
  };
}

void bind_intervals(py::module_& module) {
  module.def("require_bounds", [](const Record& bounds, Index n_training, Index n_test) {
    require_bounds(read<Bounds>(bounds), n_training, n_test);
  });
  module.def("stable_intervals", [](const Array& residuals, const Array& predictions,
                                    const Record& bounds, const Record& request,
                                    const std::optional<Array>& scales, const Execution& run) {
    return to_numpy(without_gil([&] {
      return stable_intervals(vector(residuals), vector(predictions), read<Bounds>(bounds),
                              read<IntervalRequest>(request), vector_or_empty(scales), run);
    }));
  });
  module.def("are_tight",
             [](const Array& intervals, Index level, double confidence_level, const Array& scores) {
               return are_tight(matrix(intervals), level, confidence_level, vector(scores));
             });
  module.def("replace_one_intervals",
             [](const py::function& refit, const Array& y, const Array& training_predictions,
                const Array& predictions, const Record& half_bounds, const Record& request,
                const std::optional<Array>& scales, const Execution& run) {
               return to_numpy(without_gil([&] {
                 return replace_one_intervals(
                     predictions_from(refit), vector(y), vector(training_predictions),
                     vector(predictions), read<Bounds>(half_bounds), read<IntervalRequest>(request),
                     vector_or_empty(scales), run);
               }));
             });
  module.def("full_interval", [](const py::function& refit, const Array& y,
                                 const Array& training_scores, double prediction,
                                 const Record& request, const std::optional<Array>& scales,
                                 const Execution& run) {
    return to_numpy(without_gil([&] {
      return full_interval(predictions_from(refit), vector(y), vector(training_scores), prediction,
                           read<IntervalRequest>(request), vector_or_empty(scales), run);
    }));
  });
}

void bind_bagging(py::module_& module) {
  module.def("tune_bagging", [](const Array& y, Index n_samples) {
    return to_record(tune_bagging(vector(y), n_samples));
  });
  module.def("draw_bags", [](Index rows, const Record& options, const Execution& run) {
    return to_record(
        without_gil([&] { return draw_bags(rows, read<BaggingOptions>(options), run); }));
  });
  // The GIL is kept, since nearly all of the time is spent in `member`.
  module.def("bagged_mean",
             [](const py::function& member, Index n_bags, Index n_rows, double low, double high) {
               return to_numpy(bagged_mean(predictions_from(member), n_bags, n_rows, low, high));
             });
  module.def("bagging_bound",
             [](double share, double low, double high, Index n_training, Index n_test) {
               return to_record(bagging_bound(share, low, high, n_training, n_test));
             });
}

}  // namespace

void bind_stability(py::module_& module) {
  bind_intervals(module);
  bind_bagging(module);
}

}  // namespace leaveout::bindings
