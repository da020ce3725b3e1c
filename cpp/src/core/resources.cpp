#include "core/resources.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <locale>
#include <string_view>
#include <thread>

#include "core/machine.hpp"

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

namespace leaveout::core {
namespace {

int allowed_cores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

// joblib sets this in its workers, so that together they do not ask for more than the machine has.
// It may list a count for each level of nesting. Anything that starts with no count gives 0.
int threads_from_environment() {
  const char* value = std::getenv("OMP_NUM_THREADS");
  const std::string_view text = value == nullptr ? "" : value;
  int count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return count;
}

}  // namespace

const ContainerLimits& container_limits() {
  static const ContainerLimits limits = read_container_limits();
  return limits;
}

int usable_cores(const ContainerLimits& container) {
  const auto cores =
      static_cast<int>(std::ceil(std::min<double>(allowed_cores(), container.cores)));
  const int asked = threads_from_environment();
  return asked > 0 ? std::min(asked, cores) : cores;
}

int usable_cores() { return usable_cores(container_limits()); }

#ifdef _WIN32

MemoryBudget memory_budget(const ContainerLimits& container) {
  MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&status);
  return {std::min(static_cast<double>(status.ullTotalPhys), container.bytes), 0};
}

bool address_space_is_capped() { return false; }

#else

MemoryBudget memory_budget(const ContainerLimits& container) {
  // These are counts of pages, and stay 0 on systems without the file.
  double mapped = 0;
  double resident = 0;
  double shared = 0;
  std::ifstream file("/proc/self/statm");
  file.imbue(std::locale::classic());
  file >> mapped >> resident >> shared;
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  // Shared pages are mostly copies of files, which the system drops when it needs their room.
  const MemoryBudget real{std::min(page * sysconf(_SC_PHYS_PAGES), container.bytes),
                          page * (resident - shared)};
  rlimit cap{};
  if (getrlimit(RLIMIT_AS, &cap) != 0 || cap.rlim_cur == RLIM_INFINITY) return real;
  const MemoryBudget addresses{static_cast<double>(cap.rlim_cur), page * mapped};
  return addresses.limit - addresses.held < real.limit - real.held ? addresses : real;
}

bool address_space_is_capped() {
  rlimit cap{};
  return getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY;
}

#endif

}  // namespace leaveout::core
