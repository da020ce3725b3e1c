#include "record.hpp"

#include <pybind11/numpy.h>

#include <array>
#include <tuple>

#include "saving/limits.hpp"

namespace leaveout::bindings {
namespace {

namespace py = pybind11;
using saving::Element;

// NumPy's letter for the kind of each Element.
constexpr std::string_view kKinds = "buiuiuiuifff";

py::dtype dtype_of(Element element) {
  // NumPy's numbers for these types.
  constexpr int kHalf = 23;
  static const std::array kNumbers = {
      py::dtype::num_of<bool>(),         py::dtype::num_of<std::uint8_t>(),
      py::dtype::num_of<std::int8_t>(),  py::dtype::num_of<std::uint16_t>(),
      py::dtype::num_of<std::int16_t>(), py::dtype::num_of<std::uint32_t>(),
      py::dtype::num_of<std::int32_t>(), py::dtype::num_of<std::uint64_t>(),
      py::dtype::num_of<std::int64_t>(), kHalf,
      py::dtype::num_of<float>(),        py::dtype::num_of<double>()};
  return py::dtype(kNumbers[static_cast<std::size_t>(element)]);
}

Element element_from(const py::dtype& dtype) {
  for (std::size_t k = 0; k < kKinds.size(); ++k) {
    const auto element = static_cast<Element>(k);
    if (dtype.kind() == kKinds[k] && dtype.itemsize() == size_of(element)) return element;
  }
  throw py::type_error("a record cannot hold an array of " + std::string(py::str(dtype)));
}

saving::Array array_from(py::array array) {
  const Element element = element_from(array.dtype());
  constexpr int kUsable =
      py::array::c_style | static_cast<int>(py::detail::npy_api::NPY_ARRAY_ALIGNED_);
  if ((array.flags() & kUsable) != kUsable || !array.dtype().equal(dtype_of(element))) {
    array = array.attr("astype")(dtype_of(element), "C");
  }
  saving::Array shared{element, {array.shape(), array.shape() + array.ndim()}, array.data()};
  shared.owner = std::shared_ptr<PyObject>(array.release().ptr(), [](PyObject* held) {
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DECREF(held);
    PyGILState_Release(state);
  });
  return shared;
}

Record integer_from(py::handle value) {
  int overflow = 0;
  const std::int64_t small = PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
  if (overflow == 0) return {small};
  const std::uint64_t large = PyLong_AsUnsignedLongLong(value.ptr());
  if (PyErr_Occurred() == nullptr) return {large};
  PyErr_Clear();
  throw py::value_error("a record cannot hold a whole number that needs more than 64 bits");
}

struct ToPython {
  py::object operator()(std::monostate /*nothing*/) const { return py::none(); }
  py::object operator()(const auto& scalar) const { return py::cast(scalar); }

  py::object operator()(const saving::Array& array) const {
    using Owner = std::shared_ptr<const void>;
    auto owner = std::make_unique<Owner>(array.owner);
    const py::capsule base(owner.get(), [](void* held) { delete static_cast<Owner*>(held); });
    std::ignore = owner.release();
    return py::array(dtype_of(array.element), array.shape, array.data, base);
  }

  py::object operator()(const Record::List& items) const {
    py::list list;
    for (const Record& item : items) list.append(object_from(item));
    return list;
  }

  py::object operator()(const Record::Map& entries) const {
    py::dict dict;
    for (const auto& [name, entry] : entries) dict[py::str(name)] = object_from(entry);
    return dict;
  }
};

std::string type_name(py::handle value) { return py::str(py::type::handle_of(value)); }

// `depth` counts the lists and dicts around the value.
Record nested_record_from(py::handle value, int depth) {
  if (value.is_none()) return {};
  if (py::isinstance<py::bool_>(value)) return {value.cast<bool>()};
  if (py::isinstance<py::int_>(value)) return integer_from(value);
  if (py::isinstance<py::float_>(value)) return {value.cast<double>()};
  if (py::isinstance<py::str>(value)) return {std::string(py::reinterpret_borrow<py::str>(value))};
  if (py::isinstance<py::array>(value)) {
    return {array_from(py::reinterpret_borrow<py::array>(value))};
  }
  if (py::isinstance<py::dict>(value)) {
    saving::require_depth(depth + 1);
    Record::Map entries;
    for (const auto& [name, entry] : py::reinterpret_borrow<py::dict>(value)) {
      if (!py::isinstance<py::str>(name)) {
        throw py::type_error("a record's keys must be text, not " + type_name(name));
      }
      std::string key = py::reinterpret_borrow<py::str>(name);
      entries.emplace_back(std::move(key), nested_record_from(entry, depth + 1));
    }
    return {std::move(entries)};
  }
  if (py::isinstance<py::list>(value) || py::isinstance<py::tuple>(value)) {
    saving::require_depth(depth + 1);
    Record::List items;
    for (const py::handle item : value) items.push_back(nested_record_from(item, depth + 1));
    return {std::move(items)};
  }
  throw py::type_error("a record cannot hold " + type_name(value));
}

}  // namespace

Record record_from(py::handle value) { return nested_record_from(value, 0); }

py::object object_from(const Record& record) { return std::visit(ToPython{}, record.value); }

}  // namespace leaveout::bindings
