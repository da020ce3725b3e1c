// What this machine offers: vector instructions, cores and memory.
#pragma once

#include <cstddef>

namespace leaveout::core {

enum class CpuLevel { baseline, avx2, avx512 };

CpuLevel best_cpu_level();
CpuLevel active_cpu_level();
// For tests, between calls only. A level that the CPU lacks is lowered to the best one.
void set_cpu_level(CpuLevel level);

// The threads that a call gets unless it asks for a number; see resources.hpp.
int usable_cores();
// Asks the system to back a large block with huge pages, before it is written to. With small pages,
// the page faults would cost more than filling it.
void prefer_huge_pages(void* block, std::size_t bytes);

}  // namespace leaveout::core
