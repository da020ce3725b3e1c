// What the engine's own files need of the rule for batch rounding.
#pragma once

#include <span>

#include "leaveout/conformal/rounding.hpp"

namespace leaveout::conformal {

void require_epsilon(double epsilon);

// The typical size of all of these values together. They are copied only once.
double typical_size_of_parts(std::span<const VectorView> parts);

}  // namespace leaveout::conformal
