#pragma once

#include <span>

#include "leaveout/conformal/online.hpp"

namespace leaveout::conformal::online {

// States the largest bound among the series that have a counted step.
Guarantee long_run_guarantee(std::span<const OnlineCoverage> series, double confidence_level);

}  // namespace leaveout::conformal::online
