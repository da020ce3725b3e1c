#include "convert.hpp"

namespace leaveout::bindings {

void bind_levelset(py::module_&& /*module*/) {}

}  // namespace leaveout::bindings
