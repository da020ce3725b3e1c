// The objects that keep what repeated calls for intervals share. They are never saved.
#include "conformal.hpp"
#include "leaveout/conformal/exact_huber.hpp"
#include "leaveout/conformal/prepared.hpp"

namespace leaveout::bindings {
namespace {

using namespace conformal;

template <class Prepared>
py::class_<Prepared> bind_prepared_class(const py::module_& module, const char* name) {
  return py::class_<Prepared>(module, name)
      .def("predict_interval",
           [](const Prepared& prepared, const Array& x, const Vector& levels, const Record& side,
              const std::optional<Indices>& strata, const std::optional<Array>& scales,
              const std::optional<Array>& weights, const Execution& run) {
             const IntervalRequest request{
                 levels,           {}, vector_or_empty(strata), vector_or_empty(scales),
                 read<Side>(side), {}, vector_or_empty(weights)};
             return to_numpy(
                 without_gil([&] { return prepared.predict_interval(matrix(x), request, run); }));
           })
      // Without this, pickle's protocols 0 and 1 would end the process.
      .def("__reduce__", [name](const py::object& /*prepared*/) {
        throw py::type_error(core::join("cannot pickle a ", name, "; make it again from its fit"));
      });
}

}  // namespace

void bind_prepared(py::module_& module) {
  bind_prepared_class<PreparedRidge>(module, "PreparedRidge")
      .def(py::init([](const RidgeFit& fit, const std::optional<Indices>& strata,
                       const std::optional<Array>& weights) {
             return PreparedRidge(fit, vector_or_empty(strata), vector_or_empty(weights));
           }),
           py::keep_alive<1, 2>())
      .def("distribution",
           [](const py::object& self, const Array& x, const std::optional<Indices>& strata,
              const std::optional<Array>& scales) {
             const auto& prepared = self.cast<const PreparedRidge&>();
             const IntervalRequest request{.test_strata = vector_or_empty(strata),
                                           .test_noise_scales = vector_or_empty(scales)};
             // pybind11's keep_alive on a result crashes if the arguments do not convert.
             return without_gil([&] { return prepared.predict_distribution(matrix(x), request); })
                 .keeping(std::make_shared<py::object>(self));
           });
  bind_prepared_class<PreparedLeaveOneOut>(module, "PreparedLeaveOneOut")
      .def(py::init([](const HuberFit& fit, const Array& residuals,
                       const std::optional<Indices>& strata, const std::optional<Array>& scales) {
             return PreparedLeaveOneOut(fit, vector(residuals), vector_or_empty(strata),
                                        vector_or_empty(scales));
           }),
           py::keep_alive<1, 2>());
  bind_prepared_class<PreparedExactHuber>(module, "PreparedExactHuber")
      .def(py::init([](const HuberFit& fit, const Array& y, const std::optional<Indices>& strata,
                       const std::optional<Array>& scales, const std::optional<Array>& weights,
                       const Execution& run) {
             return without_gil([&] {
               return PreparedExactHuber(fit, vector(y), vector_or_empty(strata),
                                         vector_or_empty(scales), vector_or_empty(weights), run);
             });
           }),
           py::keep_alive<1, 2>())
      .def("scores",
           [](const PreparedExactHuber& prepared) { return to_numpy(prepared.training_scores()); });
}

}  // namespace leaveout::bindings
