// The module leaveout._core.selection.
#include "conformal.hpp"

namespace leaveout::bindings {

void bind_selection(py::module_&& module) {
  using namespace conformal;
  module.def("conformal_p_values", [](const Array& nulls, Index n_scored, const Array& tests,
                                      double tolerance, const Execution& run) {
    return to_numpy(without_gil([&] {
      return conformal_p_values(vector(nulls), n_scored, vector(tests), tolerance, run);
    }));
  });
  module.def("stable_p_values", [](const Record& scores, Index n_scored, const Execution& run) {
    return to_numpy(
        without_gil([&] { return stable_p_values(read<StableScores>(scores), n_scored, run); }));
  });
  module.def("ridge_p_values", [](const RidgeFit& fit, const Indices& nulls, Index n_scored,
                                  const Array& x, const Execution& run) {
    return to_numpy(
        without_gil([&] { return ridge_p_values(fit, vector(nulls), n_scored, matrix(x), run); }));
  });
  module.def("transductive_p_values", [](const Array& x, const Array& labels, const Record& options,
                                         const Execution& run) {
    return to_numpy(without_gil([&] {
      return transductive_p_values(matrix(x), vector(labels), read<RidgeOptions>(options), run);
    }));
  });
  module.def("symmetric_sample", [](const Array& x, const Array& y, std::uint64_t seed) {
    return to_numpy(without_gil([&] { return symmetric_sample(matrix(x), vector(y), seed); }));
  });
  module.def("leave_one_out_predictions", [](const RidgeFit& fit, const Array& y) {
    return to_numpy(leave_one_out_predictions(fit, vector(y)));
  });
  module.def("select_rows", [](const Array& p_values, double fdr, const Record& correction) {
    return to_numpy(without_gil(
        [&] { return select_rows(vector(p_values), fdr, read<Correction>(correction)); }));
  });
  module.def("q_values", [](const Array& p_values, const Record& correction) {
    return to_numpy(
        without_gil([&] { return q_values(vector(p_values), read<Correction>(correction)); }));
  });
  module.def("selection_slope", [](Index count, double fdr, const Record& correction) {
    return selection_slope(count, fdr, read<Correction>(correction));
  });
  module.def("selection_guarantee", [](const Record& kind, const Record& correction) {
    return to_record(selection_guarantee(read<PValueKind>(kind), read<Correction>(correction)));
  });
}

}  // namespace leaveout::bindings
