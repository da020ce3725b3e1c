// Run-time choice between copies of a kernel table, one for each CPU level.
//
// A kernel header declares a struct of function pointers and then LEAVEOUT_KERNELS(Struct, name).
// Its source file keeps its functions in an unnamed namespace and defines
// kernels::LEAVEOUT_LEVEL::name. Callers write kernels::name().function(...).
//
// Kernels take pointers and sizes, and use no containers or algorithms from std:: and no members
// of View: the linker could hand an AVX copy of such an inline function to every caller.
#pragma once

#include <cstddef>

#include "core/machine.hpp"

namespace leaveout {
using Index = std::ptrdiff_t;
}

#ifdef LEAVEOUT_X86_LEVELS
#define LEAVEOUT_PICK(name)                                         \
  core::active_cpu_level() == core::CpuLevel::avx512 ? avx512::name \
  : core::active_cpu_level() == core::CpuLevel::avx2 ? avx2::name   \
                                                     : baseline::name
#else
#define LEAVEOUT_PICK(name) baseline::name
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name.
#define LEAVEOUT_KERNELS(Table, name) \
  namespace baseline {                \
  extern const Table name;            \
  }                                   \
  namespace avx2 {                    \
  extern const Table name;            \
  }                                   \
  namespace avx512 {                  \
  extern const Table name;            \
  }                                   \
  static inline const Table& name() { return LEAVEOUT_PICK(name); }
// NOLINTEND(bugprone-macro-parentheses)
