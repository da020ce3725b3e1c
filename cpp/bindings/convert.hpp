// Conversions between NumPy and the engine, shared by the families' bindings.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/checks.hpp"
#include "leaveout/execution.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::bindings {

namespace py = pybind11;

template <class T>
using ArrayOf = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Array = ArrayOf<double>;

// Views of the caller's arrays; no data is copied. Safe without the GIL.
template <class T>
View<const T> matrix(const ArrayOf<T>& array) {
  core::require(array.ndim() == 2, "expected a 2-D array, got ", array.ndim(), "-D");
  return {array.data(), array.shape(0), array.shape(1)};
}

template <class T>
std::span<const T> vector(const ArrayOf<T>& array) {
  core::require(array.ndim() == 1, "expected a 1-D array, got ", array.ndim(), "-D");
  return {array.data(), static_cast<std::size_t>(array.shape(0))};
}

// Hands a result's memory to NumPy; pass it with std::move to avoid a copy.
template <class T, class Owner>
py::array_t<T> adopt(Owner values, std::vector<Index> shape) {
  auto owner = std::make_unique<Owner>(std::move(values));
  const py::capsule base(owner.get(), [](void* held) { delete static_cast<Owner*>(held); });
  return py::array_t<T>(std::move(shape), owner.release()->data(), base);
}

template <class T>
py::array_t<T> to_numpy(std::vector<T> values) {
  const Index size = std::ssize(values);
  return adopt<T>(std::move(values), {size});
}
py::array_t<double> to_numpy(Matrix values);

// Runs engine code with the GIL released. Ctrl-C is polled through the Execution.
template <class Work>
auto without_gil(const Work& work) {
  const py::gil_scoped_release released;
  return work();
}

}  // namespace leaveout::bindings
