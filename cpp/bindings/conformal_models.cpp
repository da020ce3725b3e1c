// Tuning, fitting and using the built-in models.
#include "coded_columns.hpp"
#include "conformal.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/ridge/predictor.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/exact_huber.hpp"

namespace leaveout::bindings {
namespace {

using namespace conformal;

template <class Fit>
py::class_<Fit> bind_fit(const py::module_& module, const char* name) {
  return bind_held<Fit>(module, name)
      .def("predict", [](const Fit& fit, const Array& x, const Execution& run) {
        return to_numpy(without_gil([&] { return predict(fit, matrix(x), run); }));
      });
}

template <class Fit>
py::array predict_coded(const Fit& fit, const Array& numbers, const Indices& number_places,
                        const CodedColumns& coded, Index width, const Execution& run) {
  const std::vector<core::CodedColumn> columns = views_of(coded);
  const core::CodedRows rows{matrix(numbers), vector(number_places), columns, width};
  const auto map = [&](MatrixView block) { return predict(fit, block, core::serial()); };
  return to_numpy(without_gil([&] { return core::map_blocks(rows, map, run); }));
}

template <class Fit>
Record linear_model_of(const Fit& fit) {
  return to_record(linear_model(fit));
}

template <class Given, class Options>
void bind_tuner(py::module_& module, const char* name,
                Options (*tune)(MatrixView, VectorView, Index, const Given&, const Execution&)) {
  module.def(name, [tune](const Array& x, const Array& y, Index n_samples, const Record& given,
                          const Execution& run) {
    return to_record(without_gil(
        [&] { return tune(matrix(x), vector(y), n_samples, read<Given>(given), run); }));
  });
}

template <class Options, class Fit>
void bind_fitter(py::module_& module, const char* name,
                 Fit (*fit)(MatrixView, VectorView, const Options&, const Execution&)) {
  module.def(
      name, [fit](const Array& x, const Array& y, const Record& options, const Execution& run) {
        return without_gil([&] { return fit(matrix(x), vector(y), read<Options>(options), run); });
      });
}

void bind_scaling(py::module_& module) {
  module.def("fit_imputer", [](const Array& x, const Indices& variables) {
    return to_record(fit_imputer(matrix(x), vector(variables)));
  });
  module.def("apply_scaling", [](const Record& scaling, const Array& x) {
    return to_numpy(apply_scaling(read<Scaling>(scaling), matrix(x)));
  });
}

void bind_ridge(py::module_& module) {
  bind_fit<RidgeFit>(module, "FittedRidge")
      .def("predictor", [](const RidgeFit& fit) { return predictor_of(fit); })
      .def("predict_coded", &predict_coded<RidgeFit>)
      .def("linear_model", &linear_model_of<RidgeFit>)
      .def_property_readonly(
          "target_transform",
          [](const RidgeFit& fit) { return to_record(kind_of(fit.options.target)); })
      .def("scores", [](const RidgeFit& fit) { return to_numpy(training_scores(fit)); })
      .def("wild_labels", [](const RidgeFit& fit,
                             const Array& y) { return to_numpy(wild_labels(fit, vector(y))); })
      .def("predict_interval",
           [](const RidgeFit& fit, const Array& x, const Record& request, const Execution& run) {
             return to_numpy(without_gil([&] {
               return predict_interval(fit, matrix(x), read<IntervalRequest>(request), run);
             }));
           });
  module.def("target_transform_of",
             [](const Record& map) { return to_record(kind_of(read<TargetMap>(map))); });
  bind_tuner(module, "tune_ridge", &tune_ridge);
  module.def("fit_ridge", [](const Array& x, const Array& y, const Record& options,
                             const std::optional<Array>& scales, const Execution& run) {
    return without_gil([&] {
      return fit_ridge(matrix(x), vector(y), read<RidgeOptions>(options), vector_or_empty(scales),
                       run);
    });
  });
}

void bind_noise(py::module_& module) {
  bind_fit<NoiseScale>(module, "FittedNoise");
  module.def("fit_noise_scale", [](const Array& x, const Array& y, const Record& options,
                                   const Indices& variables, const Execution& run) {
    return without_gil([&] {
      return fit_noise_scale(matrix(x), vector(y), read<RidgeOptions>(options), vector(variables),
                             run);
    });
  });
}

void bind_huber(py::module_& module) {
  bind_fit<HuberFit>(module, "FittedHuber")
      .def("predictor", [](const HuberFit& fit) { return predictor_of(fit); })
      .def("predict_coded", &predict_coded<HuberFit>)
      .def("linear_model", &linear_model_of<HuberFit>)
      // A kernel's residuals count its nugget, and far rows have none.
      .def("residuals_of_all_rows",
           [](const HuberFit& fit) -> std::optional<py::array> {
             if (fit.options.kernel.type != KernelType::linear || !fit.far_rows.empty())
               return std::nullopt;
             return to_numpy(fit.solution.residuals);
           })
      .def_property_readonly("iterations",
                             [](const HuberFit& fit) { return fit.solution.iterations; })
      .def_property_readonly("converged",
                             [](const HuberFit& fit) { return fit.solution.converged; })
      .def("stability_bounds",
           [](const HuberFit& fit, const Array& x, const Record& bound, const Execution& run) {
             return to_record(without_gil(
                 [&] { return stability_bounds(fit, matrix(x), read<HuberBound>(bound), run); }));
           });
  bind_tuner(module, "tune_huber", &tune_huber);
  bind_tuner(module, "tune_exact_huber", &tune_exact_huber);
  bind_fitter(module, "fit_huber", &fit_huber);
  bind_fitter(module, "fit_huber_in_any_order", &fit_huber_in_any_order);
}

void bind_sgd(py::module_& module) {
  bind_fit<SgdFit>(module, "FittedSgd")
      .def("linear_model", &linear_model_of<SgdFit>)
      .def("stability_bounds", [](const SgdFit& fit, const Array& x, const Execution& run) {
        return to_record(without_gil([&] { return stability_bounds(fit, matrix(x), run); }));
      });
  bind_tuner(module, "tune_sgd", &tune_sgd);
  bind_fitter(module, "fit_sgd", &fit_sgd);
}

}  // namespace

void bind_models(py::module_& module) {
  bind_scaling(module);
  bind_ridge(module);
  bind_noise(module);
  bind_huber(module);
  bind_sgd(module);
}

}  // namespace leaveout::bindings
