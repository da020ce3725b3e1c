// The limits of an archive. They bound the stack and the memory that reading one can take, and the
// writer keeps to them too, so that it never writes what the reader would refuse.
#pragma once

#include <cstddef>

#include "core/checks.hpp"

namespace leaveout::saving {

// Lists and maps inside each other.
inline constexpr int kMaxDepth = 100;
// The most that safetensors itself reads.
inline constexpr std::size_t kMaxHeaderBytes = 100'000'000;
// Values in one JSON text. The elements of arrays do not count.
inline constexpr Index kMaxValues = 10'000'000;
// The most that NumPy 1 allows.
inline constexpr Index kMaxDimensions = 32;
// An empty array takes no bytes, yet its reader may allocate something for each of its rows. So
// its other lengths may multiply to at most this much more than the bytes of all arrays.
inline constexpr Index kMaxEmptyExtent = Index{1} << 24;

inline void require_depth(int depth) {
  core::require(depth <= kMaxDepth, "the record is nested more than ", kMaxDepth,
                " deep, or contains itself");
}

inline void require_header_size(std::size_t bytes) {
  core::require(bytes <= kMaxHeaderBytes, "the header takes more than the limit of ",
                kMaxHeaderBytes, " bytes");
}

}  // namespace leaveout::saving
