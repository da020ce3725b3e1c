// What the conformal family's binding files share.
#pragma once

#include <optional>

#include "conformal/saved/calibration.hpp"
#include "conformal/saved/fits.hpp"
#include "conformal/saved/local.hpp"
#include "conformal_fields.hpp"
#include "convert.hpp"
#include "record.hpp"

namespace leaveout::bindings {

using Indices = ArrayOf<Index>;

// The engine takes an empty span where Python passes None.
template <class T>
std::span<const T> vector_or_empty(const std::optional<ArrayOf<T>>& array) {
  return array ? vector(*array) : std::span<const T>{};
}

// An object that stays in the engine. Python saves it by `saved` and `restore`.
template <class Held>
py::class_<Held> bind_held(const py::module_& module, const char* name) {
  return py::class_<Held>(module, name)
      .def("saved", [](const Held& held) { return saved_form(held); })
      .def_static("restore",
                  [](const Record& saved, const Execution& run) {
                    return without_gil([&] { return conformal::restore<Held>(saved, run); });
                  })
      // Without this, pickle's protocols 0 and 1 would end the process.
      .def("__reduce__", [name](const py::object& /*held*/) {
        throw py::type_error(core::join("cannot pickle a ", name, "; pickle its saved() form"));
      });
}

void bind_calibration(py::module_& module);
void bind_local(py::module_& module);
void bind_models(py::module_& module);
void bind_scores(py::module_& module);
void bind_stability(py::module_& module);
void bind_prepared(py::module_& module);

}  // namespace leaveout::bindings
