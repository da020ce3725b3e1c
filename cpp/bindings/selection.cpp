#include "leaveout/conformal/selection.hpp"

#include "conformal.hpp"

namespace leaveout::bindings {

void bind_selection(py::module_&& module) {
  using namespace conformal;
  const auto correction = [](bool yekutieli) {
    return yekutieli ? Correction::benjamini_yekutieli : Correction::benjamini_hochberg;
  };
  module.def("conformal_p_values", [](const Array& nulls, Index n_scored, const Array& tests,
                                      double tolerance, const Execution& execution) {
    return to_numpy(without_gil([&] {
      return conformal_p_values(vector(nulls), n_scored, vector(tests), tolerance, execution);
    }));
  });
  module.def("stable_p_values", [](const Array& nulls, const Array& null_bounds, const Array& tests,
                                   const Array& test_bounds, const Array& own_bounds,
                                   Index n_scored, const Execution& execution) {
    const StableScores scores{vector(nulls), vector(null_bounds), vector(tests),
                              vector(test_bounds), vector(own_bounds)};
    return to_numpy(without_gil([&] { return stable_p_values(scores, n_scored, execution); }));
  });
  module.def("ridge_p_values", [](const RidgeFit& fit, const Indices& nulls, Index n_scored,
                                  const Array& x, const Execution& execution) {
    return to_numpy(without_gil(
        [&] { return ridge_p_values(fit, vector(nulls), n_scored, matrix(x), execution); }));
  });
  module.def("transductive_p_values", [](const Array& x, const Array& labels,
                                         const RidgeOptions& options, const Execution& execution) {
    return to_numpy(without_gil(
        [&] { return transductive_p_values(matrix(x), vector(labels), options, execution); }));
  });
  module.def("symmetric_sample", [](const Array& x, const Array& y, std::uint64_t seed) {
    return to_numpy(without_gil([&] { return symmetric_sample(matrix(x), vector(y), seed); }));
  });
  module.def("leave_one_out_predictions", [](const RidgeFit& fit, const Array& y) {
    return to_numpy(leave_one_out_predictions(fit, vector(y)));
  });
  module.def("select_rows", [=](const Array& p_values, double fdr, bool yekutieli) {
    return to_numpy(
        without_gil([&] { return select_rows(vector(p_values), fdr, correction(yekutieli)); }));
  });
  module.def("selection_slope", [=](Index count, double fdr, bool yekutieli) {
    return selection_slope(count, fdr, correction(yekutieli));
  });
  module.def("selection_guarantee", [=](bool shared_scores, bool proven, bool yekutieli) {
    const PValueKind own = proven ? PValueKind::valid : PValueKind::approximate;
    return to_python(selection_guarantee(shared_scores ? PValueKind::shared_scores : own,
                                         correction(yekutieli)));
  });
}

}  // namespace leaveout::bindings
