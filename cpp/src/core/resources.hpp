// How many cores and how much memory this process may use.
#pragma once

#include "core/container.hpp"

namespace leaveout::core {

// This process's limits, which are read once.
const ContainerLimits& container_limits();

// The cores that the process may run on, lowered to its container's share and to OMP_NUM_THREADS.
int usable_cores(const ContainerLimits& container);

// In bytes.
struct MemoryBudget {
  double limit = 0;
  // What the process already has of it.
  double held = 0;
};

// Of the machine's memory, the container's and the cap on address space, the one with least left.
MemoryBudget memory_budget(const ContainerLimits& container);
bool address_space_is_capped();

}  // namespace leaveout::core
