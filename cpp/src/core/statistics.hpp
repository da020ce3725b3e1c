// Small summaries of vectors without NaN.
#pragma once

#include <span>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::core {

// The value of 0-based rank `rank`. Reorders `values`.
double select(std::span<double> values, Index rank);
// Both are 0 for no values.
double median(VectorView values);
double mean(VectorView values);

template <class T>
std::vector<T> gather(std::span<const T> values, std::span<const Index> rows) {
  std::vector<T> picked;
  picked.reserve(rows.size());
  for (const Index row : rows) picked.push_back(values[row]);
  return picked;
}
Matrix gather_rows(MatrixView values, std::span<const Index> rows);

}  // namespace leaveout::core
