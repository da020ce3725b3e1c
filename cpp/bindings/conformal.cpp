// The module leaveout._core.conformal: its limits, and the calls that belong to no larger group.
#include "conformal.hpp"

#include "conformal/calibration/whole_weights.hpp"
#include "leaveout/conformal/cross.hpp"
#include "leaveout/conformal/split.hpp"

namespace leaveout::bindings {
namespace {

using namespace conformal;

void bind_limits(py::module_& module) {
  module.attr("LEAST_ERROR_ROWS") = kLeastErrorRows;
  module.attr("MOST_BAGS") = kMostBags;
  module.attr("MOST_DEGREE") = kMostDegree;
  module.attr("MOST_EPOCHS") = kMostEpochs;
  module.attr("MOST_FOLDS") = kMostFolds;
  module.attr("MOST_HUBER_ITERATIONS") = kMostHuberIterations;
  module.attr("MOST_SPLITS") = kMostSplits;
  module.attr("MOST_TUNING_ROWS") = kMostTuningRows;
  module.attr("TIE_TOLERANCE") = kTieTolerance;
}

void bind_metrics(py::module_& module) {
  module.def("coverage",
             [](const Array& y, const Array& ends) { return coverage(vector(y), matrix(ends)); });
  module.def("mean_width", [](const Array& ends) { return mean_width(matrix(ends)); });
  module.def("interval_score", [](const Array& y, const Array& ends, double level) {
    return interval_score(vector(y), matrix(ends), level);
  });
  module.def("summarize_coverage",
             [](const Array& y, const Array& ends, double level, const Indices& groups) {
               return to_record(without_gil([&] {
                 return summarize_coverage(vector(y), matrix(ends), level, vector(groups));
               }));
             });
  module.def("band_rows", [](const Array& values, Index n_bands) {
    return to_numpy(band_rows(vector(values), n_bands));
  });
}

void bind_splits(py::module_& module) {
  module.def("draw_pilot",
             [](Index rows, const std::optional<Indices>& strata, std::uint64_t seed) {
               return to_numpy(draw_pilot(rows, vector_or_empty(strata), seed));
             });
  module.def("draw_split", [](Index rows, double share, Index least,
                              const std::optional<Indices>& strata, std::uint64_t seed) {
    return to_numpy(draw_split(rows, share, least, vector_or_empty(strata), seed));
  });
  module.def("draw_error_rows",
             [](Index rows, const std::optional<Indices>& strata, std::uint64_t seed) {
               return to_numpy(draw_error_rows(rows, vector_or_empty(strata), seed));
             });
  module.def("draw_folds", [](Index rows, Index folds, std::uint64_t seed) {
    return to_numpy(draw_folds(rows, folds, seed));
  });
  module.def("level_per_split", &level_per_split);
  module.def("merge_splits", [](const Array& lower, const Array& upper, const Array& fallback,
                                const Record& vote, const Execution& run) {
    return to_numpy(without_gil([&] {
      return merge_splits(matrix(lower), matrix(upper), vector(fallback), read<SplitVote>(vote),
                          run);
    }));
  });
}

void bind_weights(py::module_& module) {
  module.def("draw_group_split", [](const Indices& groups, double share, Index least,
                                    const std::optional<Indices>& strata, std::uint64_t seed) {
    return to_numpy(draw_group_split(vector(groups), share, least, vector_or_empty(strata), seed));
  });
  module.def("group_weights", [](const Indices& groups, const std::optional<Indices>& strata) {
    return to_numpy(group_weights(vector(groups), vector_or_empty(strata)));
  });
  module.def("require_weights", [](const std::string& name, const Array& weights) {
    require_weights(name, vector(weights), weights.size());
  });
  module.def("effective_size",
             [](const Array& weights) { return effective_size(vector(weights)); });
  module.def("weighted_guarantee", [](const Record& unweighted, const Record& weighting) {
    return to_record(weighted_guarantee(read<Guarantee>(unweighted), read<Weighting>(weighting)));
  });
}

}  // namespace

void bind_conformal(py::module_&& module) {
  bind_limits(module);
  bind_metrics(module);
  bind_splits(module);
  bind_weights(module);
  bind_calibration(module);
  bind_scores(module);
  bind_models(module);
  bind_local(module);
  bind_stability(module);
  bind_prepared(module);
}

}  // namespace leaveout::bindings
