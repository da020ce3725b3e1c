// The limits that Linux control groups (cgroups) put on this process, as containers use them.
#pragma once

#include <limits>
#include <string>

namespace leaveout::core {

// Infinity means that there is no limit.
struct ContainerLimits {
  // CPU time, in cores. It need not be whole.
  double cores = std::numeric_limits<double>::infinity();
  double bytes = std::numeric_limits<double>::infinity();
};

// The tightest limits of the process's group and of the groups above it, in either version of
// cgroups. What cannot be read sets no limit. `root` is put before every path, for tests.
ContainerLimits read_container_limits(const std::string& root = "");

}  // namespace leaveout::core
