#include "convert.hpp"

namespace leaveout::bindings {

void bind_conformal(py::module_&& /*module*/) {}

}  // namespace leaveout::bindings
