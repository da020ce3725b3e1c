#include "convert.hpp"

namespace leaveout::bindings {

void bind_voting(py::module_&& /*module*/) {}

}  // namespace leaveout::bindings
