// Engine structs as nested dictionaries of plain arrays and numbers, for saving.
//
// A struct takes part by specialising Fields with a function that names each of its members.
#pragma once

#include <type_traits>

#include "convert.hpp"

namespace leaveout::bindings {

template <class Struct>
struct Fields;

template <class T>
py::object to_plain(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return py::int_(static_cast<int>(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return py::cast(value);
  } else if constexpr (requires { to_numpy(value); }) {
    return to_numpy(value);
  } else {
    py::dict plain;
    Fields<T>::each(value,
                    [&](const char* name, const auto& field) { plain[name] = to_plain(field); });
    return plain;
  }
}

template <class T>
void from_plain(py::handle plain, T& value) {
  if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(plain.cast<int>());
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = plain.cast<T>();
  } else if constexpr (std::is_same_v<T, Matrix>) {
    value = Matrix(matrix(plain.cast<Array>()));
  } else if constexpr (requires { to_numpy(value); }) {
    const auto array = plain.cast<ArrayOf<typename T::value_type>>();
    value.assign(vector(array).begin(), vector(array).end());
  } else {
    Fields<T>::each(value, [&](const char* name, auto& field) { from_plain(plain[name], field); });
  }
}

// An opaque Python class that pickles in the saved format, and shows its contents as `fields()`.
template <class T>
py::class_<T> bind_plain(const py::module_& module, const char* name) {
  const auto saving = [](const char* function) {
    return py::module_::import("leaveout._saving").attr(function);
  };
  const auto load = [](const py::object& fields) {
    T value;
    from_plain(fields, value);
    return value;
  };
  return py::class_<T>(module, name)
      .def(py::init(load))
      .def("fields", &to_plain<T>)
      .def(
          py::pickle([=](const T& value) { return saving("pack")(to_plain(value)); },
                     [=](const py::object& state) { return load(saving("unpack")(state, name)); }));
}

}  // namespace leaveout::bindings
