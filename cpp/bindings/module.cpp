#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <optional>

#include "coded_columns.hpp"
#include "core/machine.hpp"
#include "core/random.hpp"

namespace leaveout::bindings {

void bind_saving(py::module_&& module);

void bind_conformal(py::module_&& module);
void bind_selection(py::module_&& module);
void bind_sets(py::module_&& module);
void bind_risk(py::module_&& module);
void bind_classifier(py::module_&& module);
void bind_online(py::module_&& module);
void bind_checks(py::module_&& module);

void bind_voting(py::module_&& module);

void bind_levelset(py::module_&& module);

void bind_certify(py::module_&& module);

namespace {

// Taking the GIL is slow beside other Python threads, so callbacks run at most every 50 ms.
class Throttle {
 public:
  bool due() {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < std::chrono::milliseconds(50)) return false;
    last_ = now;
    return true;
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// NaN for None. Gives nothing unless every cell is that, or exactly a float, an int or a bool.
std::optional<py::array_t<double>> read_plain_numbers(const py::sequence& cells) {
  const py::tuple items(cells);
  py::array_t<double> numbers(std::ssize(items));
  double* next = numbers.mutable_data();
  for (PyObject* cell : std::span(PySequence_Fast_ITEMS(items.ptr()), items.size())) {
    if (PyFloat_CheckExact(cell)) {
      *next++ = PyFloat_AS_DOUBLE(cell);
      continue;
    }
    if (!PyLong_CheckExact(cell) && !PyBool_Check(cell) && cell != Py_None) return std::nullopt;
    *next++ = cell == Py_None ? std::nan("") : PyLong_AsDouble(cell);
    if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  }
  return numbers;
}

// Whether both hold exactly the same strings. It takes a third of the time of Python's ==.
bool are_same_texts(const py::list& left, const py::list& right) {
  const auto are_same = [](PyObject* a, PyObject* b) {
    if (!PyUnicode_CheckExact(a) || !PyUnicode_CheckExact(b)) return false;
    const auto size = PyUnicode_GET_LENGTH(a);
    return a == b ||
           (size == PyUnicode_GET_LENGTH(b) && PyUnicode_KIND(a) == PyUnicode_KIND(b) &&
            std::memcmp(PyUnicode_DATA(a), PyUnicode_DATA(b), size * PyUnicode_KIND(a)) == 0);
  };
  return std::ranges::equal(std::span(PySequence_Fast_ITEMS(left.ptr()), left.size()),
                            std::span(PySequence_Fast_ITEMS(right.ptr()), right.size()), are_same);
}

// `progress` is held as a borrowed handle, so that the result can be copied without the GIL.
Execution make_execution(int threads, py::handle progress) {
  Execution execution{.threads = threads};
  execution.should_stop = [throttle = Throttle()]() mutable {
    if (!throttle.due()) return false;
    const py::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    return false;
  };
  if (progress.is_none()) return execution;
  execution.progress = [progress, throttle = Throttle()](std::string_view stage, Index done,
                                                         Index total) mutable {
    if (done < total && !throttle.due()) return;
    const py::gil_scoped_acquire acquired;
    progress(stage, done, total);
  };
  return execution;
}

void write_ones(const CodedColumns& coded, Array out, const Execution& run) {
  const std::vector<core::CodedColumn> columns = views_of(coded);
  const MatrixView shape = matrix(out);
  const View<double> target(out.mutable_data(), shape.rows, shape.cols);
  without_gil([&] { core::write_ones(columns, target, run); });
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::class_<Execution>(module, "Execution")
      .def(py::init(&make_execution), py::arg("threads"), py::arg("progress"),
           py::keep_alive<1, 3>());
  module.def("cpu_level", &cpu_level);
  module.def("usable_cores", &core::usable_cores);
  module.def("require_memory", &core::require_memory);
  module.def("require_finite", [](std::string_view name, const Array& values) {
    if (values.ndim() == 1) return core::require_finite(name, vector(values));
    core::require_finite(name, matrix(values));
  });
  module.def("require_no_infinity", [](std::string_view name, const Array& values) {
    core::require_no_infinity(name, matrix(values));
  });
  module.def("read_plain_numbers", &read_plain_numbers);
  module.def("are_same_texts", &are_same_texts);
  module.def("write_ones", &write_ones);
  module.def("draw_subset", [](Index size, Index count, std::uint64_t seed) {
    return to_numpy(core::Random(seed).subset(size, count));
  });

  bind_saving(module.def_submodule("saving"));

  bind_conformal(module.def_submodule("conformal"));
  bind_selection(module.def_submodule("selection"));
  bind_sets(module.def_submodule("sets"));
  bind_risk(module.def_submodule("risk"));
  bind_classifier(module.def_submodule("classifier"));
  bind_online(module.def_submodule("online"));
  bind_checks(module.def_submodule("checks"));

  bind_voting(module.def_submodule("voting"));

  bind_levelset(module.def_submodule("levelset"));

  bind_certify(module.def_submodule("certify"));
}

}  // namespace leaveout::bindings
