#include <cstring>

#include "core/machine.hpp"
#include "record.hpp"
#include "saving/archive.hpp"
#include "saving/packer.hpp"

namespace leaveout::bindings {
namespace {

namespace py = pybind11;

// os.fsencode gives UTF-8 on Windows, and elsewhere the bytes are passed on as they are.
std::filesystem::path path_from(const py::bytes& encoded) {
  const std::string_view bytes = encoded;
  return std::u8string(bytes.begin(), bytes.end());
}

// To the caller of these functions, a type that no record holds is one more bad record.
Record record_to_save(py::handle value) {
  try {
    return record_from(value);
  } catch (const py::type_error& error) {
    throw py::value_error(error.what());
  }
}

// Runs work on a file without the GIL, and raises what Python's own file functions would.
template <class Work>
auto on_file(const py::bytes& encoded, const Work& work) {
  const std::filesystem::path path = path_from(encoded);
  try {
    const py::gil_scoped_release released;
    return work(path);
  } catch (const std::filesystem::filesystem_error& error) {
    const std::error_condition cause = error.code().default_error_condition();
    const py::object name = py::module_::import("os").attr("fsdecode")(encoded);
    // OSError chooses its subclass by the number.
    const py::object raised = py::handle(PyExc_OSError)(cause.value(), cause.message(), name);
    py::set_error(py::type::handle_of(raised), raised);
  } catch (const InvalidArgument& error) {
    // The message holds the file's name, which need not be UTF-8.
    py::set_error(PyExc_ValueError,
                  py::bytes(error.what()).attr("decode")("utf-8", "backslashreplace"));
  }
  throw py::error_already_set();
}

// Packs straight into the bytes object, since a copy would cost as much as the packing.
py::bytes pack(py::handle value) {
  const Record record = record_to_save(value);
  const saving::Packer packer = [&] {
    const py::gil_scoped_release released;
    return saving::Packer(record);
  }();
  auto bytes = py::reinterpret_steal<py::bytes>(
      PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(packer.size())));
  if (!bytes) throw py::error_already_set();
  char* const start = PyBytes_AsString(bytes.ptr());
  {
    const py::gil_scoped_release released;
    core::prefer_huge_pages(start, packer.size());
    packer.write([start](std::size_t offset, std::string_view piece) {
      std::memcpy(start + offset, piece.data(), piece.size());
    });
  }
  return bytes;
}

}  // namespace

void bind_saving(py::module_&& module) {
  module.attr("FORMAT_VERSION") = saving::kFormatVersion;
  module.def("pack", &pack);
  module.def("unpack", [](const py::bytes& archive) {
    const std::string_view bytes = archive;
    const py::gil_scoped_release released;
    return saving::unpack(bytes);
  });
  module.def("write", [](py::handle value, const py::bytes& path) {
    const Record record = record_to_save(value);
    on_file(path, [&](const auto& file) { saving::write_archive(record, file); });
  });
  module.def("read", [](const py::bytes& path) { return on_file(path, saving::read_archive); });
}

}  // namespace leaveout::bindings
