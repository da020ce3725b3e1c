#include "convert.hpp"

namespace leaveout::bindings {

void bind_certify(py::module_&& /*module*/) {}

}  // namespace leaveout::bindings
