// How a call runs. No setting here changes its result.
#pragma once

#include <functional>
#include <string_view>

#include "leaveout/matrix.hpp"

namespace leaveout {

// Both callbacks run on the calling thread only. What they throw reaches the caller.
struct Execution {
  // 0 uses every core that the process may run on, up to a container's limit and OMP_NUM_THREADS.
  int threads = 0;
  // Polled several times a second; true ends the call with Cancelled.
  std::function<bool()> should_stop;
  // Told how far each long stage has come.
  std::function<void(std::string_view stage, Index done, Index total)> progress;
};

// The vector instructions in use: "baseline", "avx2" or "avx512". It is the best that the CPU
// has, capped by the environment variable LEAVEOUT_CPU_LEVEL.
std::string_view cpu_level();

}  // namespace leaveout
