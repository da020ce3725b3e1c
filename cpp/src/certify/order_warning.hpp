// The warning for when the errors contradict Independent().
#pragma once

#include <string>
#include <vector>

#include "leaveout/certify/dependence.hpp"

namespace leaveout::certify {

// Empty unless the model is independence and the errors fail looks_ordered.
std::vector<std::string> order_warnings(VectorView errors, const Dependence& dependence);

}  // namespace leaveout::certify
