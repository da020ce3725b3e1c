// Room for vectors that grow with the number of rows.
#pragma once

#include <vector>

#include "core/machine.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::core {

// Like reserve, with fewer page faults.
template <class T>
void reserve_large(std::vector<T>& values, Index size) {
  values.reserve(size);
  prefer_huge_pages(values.data(), size * sizeof(T));
}

// So many zeros, with fewer page faults.
template <class T>
std::vector<T> large_vector(Index size) {
  std::vector<T> values;
  reserve_large(values, size);
  values.resize(size);
  return values;
}

// A copy with room for so many more, with fewer page faults.
inline Vector large_copy(VectorView source, Index more = 0) {
  Vector values;
  reserve_large(values, std::ssize(source) + more);
  values.assign(source.begin(), source.end());
  return values;
}

}  // namespace leaveout::core
