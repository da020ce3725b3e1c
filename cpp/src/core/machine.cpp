#include "core/machine.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>

#include "core/checks.hpp"
#include "leaveout/execution.hpp"

#ifndef _WIN32
#include <sys/mman.h>
#endif

namespace leaveout {
namespace core {
namespace {

constexpr std::array<std::string_view, 3> kLevelNames = {"baseline", "avx2", "avx512"};

CpuLevel level_from_environment() {
  const char* name = std::getenv("LEAVEOUT_CPU_LEVEL");
  if (name == nullptr || *name == '\0') return best_cpu_level();
  const auto position = std::ranges::find(kLevelNames, name) - kLevelNames.begin();
  require(position < std::ssize(kLevelNames), "LEAVEOUT_CPU_LEVEL=", name,
          " is unknown; use baseline, avx2 or avx512");
  return std::min(static_cast<CpuLevel>(position), best_cpu_level());
}

std::atomic<CpuLevel>& chosen_level() {
  static std::atomic<CpuLevel> level = level_from_environment();
  return level;
}

}  // namespace

CpuLevel best_cpu_level() {
#ifdef LEAVEOUT_X86_LEVELS
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return CpuLevel::baseline;
  }
#ifdef LEAVEOUT_EMULATE_AVX512
  return CpuLevel::avx512;
#else
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
  return wide ? CpuLevel::avx512 : CpuLevel::avx2;
#endif
#else
  return CpuLevel::baseline;
#endif
}

CpuLevel active_cpu_level() { return chosen_level().load(std::memory_order_relaxed); }

void set_cpu_level(CpuLevel level) { chosen_level() = std::min(level, best_cpu_level()); }

void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kPage = 4096;
  if (bytes >= (3U << 20) && std::align(kPage, kPage, block, bytes) != nullptr) {
    madvise(block, bytes, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace core

std::string_view cpu_level() {
  return core::kLevelNames[static_cast<int>(core::active_cpu_level())];
}

}  // namespace leaveout
