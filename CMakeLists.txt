cmake_minimum_required(VERSION 3.22)
project(leaveout VERSION 0.1.0 LANGUAGES CXX)

option(LEAVEOUT_PYTHON "Build the Python extension" OFF)
option(LEAVEOUT_TESTS "Build the C++ tests" OFF)
option(LEAVEOUT_WERROR "Treat compiler warnings as errors" OFF)
option(LEAVEOUT_UNITY "Compile the files of a folder as one, which speeds up a whole build" ON)
option(LEAVEOUT_EMULATE_AVX512 "Build the 8-lane kernels from AVX2 instructions, to test them" OFF)
option(LEAVEOUT_SANITIZE_QUICKLY "Sanitize only the widest kernels, and skip checks of pointers" OFF)
set(LEAVEOUT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

if(MSVC)
  add_compile_options(/utf-8 /bigobj)
else()
  # Only the kernels may fuse a product and a sum. On Arm, compilers would do so everywhere.
  add_compile_options(-ffp-contract=off)
  add_compile_options(-Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers
                      -fno-math-errno $<$<BOOL:${LEAVEOUT_WERROR}>:-Werror>)
endif()
if(LEAVEOUT_SANITIZE)
  add_compile_options(-g1 -fsanitize=${LEAVEOUT_SANITIZE} -fno-sanitize-recover=all
                      -D_GLIBCXX_ASSERTIONS)
  if(LEAVEOUT_SANITIZE_QUICKLY)
    # These guard every use of a pointer, and the address sanitizer finds most of what they would.
    add_compile_options(-fno-sanitize=alignment,null,pointer-overflow,vptr,object-size)
  endif()
  add_link_options(-fsanitize=${LEAVEOUT_SANITIZE})
endif()

find_package(Threads REQUIRED)
include(third_party/eigen.cmake)
include(third_party/json.cmake)
include(cpp/cmake/unity.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/cpp/src/kernels/")
add_library(leaveout STATIC ${engine_sources})
add_library(leaveout::leaveout ALIAS leaveout)
target_compile_features(leaveout PUBLIC cxx_std_20)
# The headers hold UTF-8 too.
target_compile_options(leaveout INTERFACE $<$<COMPILE_LANG_AND_ID:CXX,MSVC>:/utf-8>)
target_include_directories(leaveout
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include> $<INSTALL_INTERFACE:include>
  PRIVATE cpp/src)
target_link_libraries(leaveout PUBLIC Threads::Threads)
leaveout_use_eigen(leaveout engine)
# Parsing these is about half of the time that most files take.
set(standard_headers <algorithm> <array> <cmath> <functional> <map> <memory> <numeric> <optional>
    <span> <stdexcept> <string> <variant> <vector>)
target_precompile_headers(leaveout PRIVATE ${standard_headers})
# Only this file may use the JSON library.
set_source_files_properties(cpp/src/saving/json.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${LEAVEOUT_JSON_INCLUDE}")
leaveout_compile_by_folder(leaveout)
# These define macros that no other file should see.
set_source_files_properties(cpp/src/saving/json.cpp cpp/src/core/resources.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

include(cpp/cmake/kernels.cmake)
include(cpp/cmake/install.cmake)

if(LEAVEOUT_PYTHON)
  add_subdirectory(cpp/bindings)
endif()
if(LEAVEOUT_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
