# Compiles every file of src/kernels once for each CPU level, into the engine.
file(GLOB kernel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cpp/src/kernels/*.cpp)

function(leaveout_add_kernels level lanes)
  set(target leaveout_kernels_${level})
  add_library(${target} OBJECT ${kernel_sources})
  target_include_directories(${target} PRIVATE cpp/include cpp/src)
  target_compile_definitions(${target} PRIVATE
    NDEBUG LEAVEOUT_LEVEL=${level} LEAVEOUT_LANES=${lanes} ${dispatch_definitions})
  target_compile_options(${target} PRIVATE ${ARGN})
  if(LEAVEOUT_SANITIZE)
    # The rest of a sanitized build is unoptimised, which compiles far faster.
    target_compile_options(${target} PRIVATE -O1 -ffp-contract=fast)
  elseif(NOT MSVC)
    # Optimised in every build type: a std:: function left out of line could be picked by the
    # linker for callers on an older CPU.
    target_compile_options(${target} PRIVATE -O3 -ffp-contract=fast)
  endif()
  # gcc remarks on every vector type that is used as a template argument.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-ignored-attributes>)
  leaveout_use_eigen(${target} ${level})
  target_sources(leaveout PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

include(CheckCXXCompilerFlag)
if(NOT MSVC)
  check_cxx_compiler_flag(-march=x86-64-v4 LEAVEOUT_HAS_X86_LEVELS)
endif()

if(LEAVEOUT_HAS_X86_LEVELS AND LEAVEOUT_SANITIZE_QUICKLY)
  # All levels share their source, and the widest reads furthest.
  leaveout_add_kernels(baseline 8 -march=x86-64-v3)
  return()
endif()

if(LEAVEOUT_HAS_X86_LEVELS)
  set(dispatch_definitions LEAVEOUT_X86_LEVELS)
  leaveout_add_kernels(avx2 4 -march=x86-64-v3)
  if(LEAVEOUT_EMULATE_AVX512)
    target_compile_definitions(leaveout PRIVATE LEAVEOUT_EMULATE_AVX512)
    leaveout_add_kernels(avx512 8 -march=x86-64-v3)
  else()
    # gcc 12 reports false uninitialised reads inside its own AVX-512 headers.
    leaveout_add_kernels(avx512 8 -march=x86-64-v4 -mprefer-vector-width=512 -Wno-uninitialized
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  endif()
  target_compile_definitions(leaveout PRIVATE ${dispatch_definitions})
endif()
leaveout_add_kernels(baseline 2)
