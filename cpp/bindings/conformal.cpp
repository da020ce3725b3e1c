#include "conformal.hpp"

#include "leaveout/conformal/metrics.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/split.hpp"

namespace leaveout::bindings {
namespace {

using namespace conformal;

void bind_calibration(py::module_& module) {
  module.def("scores_needed", &scores_needed);
  module.def("conformal_quantile", [](const Array& scores, double level) {
    return conformal_quantile(vector(scores), level);
  });
  module.def("coverage",
             [](const Array& y, const Array& ends) { return coverage(vector(y), matrix(ends)); });
  module.def("mean_width", [](const Array& ends) { return mean_width(matrix(ends)); });
  module.def("interval_score", [](const Array& y, const Array& ends, double level) {
    return interval_score(vector(y), matrix(ends), level);
  });
  module.def("coverage_guarantee",
             [](bool per_stratum) { return to_python(coverage_guarantee(per_stratum)); });
  module.def("draw_pilot", [](Index rows, const Indices& strata, std::uint64_t seed) {
    return to_numpy(draw_pilot(rows, vector(strata), seed));
  });
  module.def("draw_split",
             [](Index rows, double share, Index least, const Indices& strata, std::uint64_t seed) {
               return to_numpy(draw_split(rows, share, least, vector(strata), seed));
             });
  module.def(
      "split_intervals", [](const Array& scores, const Array& centers, const Request& request) {
        return to_numpy(without_gil(
            [&] { return split_intervals(vector(scores), vector(centers), view(request)); }));
      });
}

void bind_tuning(py::module_& module) {
  bind_plain<Scaling>(module, "Scaling").def("apply", [](const Scaling& scaling, const Array& x) {
    return to_numpy(apply_scaling(scaling, matrix(x)));
  });
  module.def("fit_scaling", [](const Array& x, const Indices& variables) {
    return fit_scaling(matrix(x), vector(variables));
  });
  bind_plain<RidgeOptions>(module, "RidgeOptions").def(py::init<>());
  module.def("tune_ridge", [](const Array& x, const Array& y, Index n_samples,
                              const py::dict& given, const Execution& execution) {
    const TuningOptions options = tuning_options(given);
    return without_gil(
        [&] { return tune_ridge(matrix(x), vector(y), n_samples, options, execution); });
  });
  bind_plain<NoiseScale>(module, "NoiseScale")
      .def("predict", [](const NoiseScale& noise, const Array& x, const Execution& execution) {
        return to_numpy(without_gil([&] { return predict(noise, matrix(x), execution); }));
      });
  module.def("fit_noise_scale", [](const Array& x, const Array& y, const RidgeOptions& options,
                                   const Indices& variables, const Execution& execution) {
    return without_gil([&] {
      return fit_noise_scale(matrix(x), vector(y), options, vector(variables), execution);
    });
  });
}

void bind_ridge(py::module_& module) {
  bind_plain<RidgeFit>(module, "RidgeFit")
      .def("predict",
           [](const RidgeFit& fit, const Array& x, const Execution& execution) {
             return to_numpy(without_gil([&] { return predict(fit, matrix(x), execution); }));
           })
      .def("predict_interval",
           [](const RidgeFit& fit, const Array& x, const Request& request,
              const Execution& execution) {
             return to_numpy(without_gil(
                 [&] { return predict_interval(fit, matrix(x), view(request), execution); }));
           })
      .def("linear_model", [](const RidgeFit& fit) {
        LinearModel model = linear_model(fit);
        return py::make_tuple(to_numpy(std::move(model.coefficients)), model.intercept);
      });
  module.def("fit_ridge", [](const Array& x, const Array& y, const RidgeOptions& options,
                             const Array& scales, const Execution& execution) {
    return without_gil(
        [&] { return fit_ridge(matrix(x), vector(y), options, vector(scales), execution); });
  });
}

}  // namespace

void bind_conformal(py::module_&& module) {
  bind_calibration(module);
  bind_tuning(module);
  bind_ridge(module);
  bind_stable(module);
}

}  // namespace leaveout::bindings
