#include "core/statistics.hpp"

#include <algorithm>
#include <numeric>

namespace leaveout::core {

double select(std::span<double> values, Index rank) {
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

double median(VectorView values) {
  if (values.empty()) return 0;
  Vector copy(values.begin(), values.end());
  const Index half = std::ssize(copy) / 2;
  const double upper = select(copy, half);
  if (copy.size() % 2 == 1) return upper;
  return std::midpoint(*std::max_element(copy.begin(), copy.begin() + half), upper);
}

double mean(VectorView values) {
  if (values.empty()) return 0;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Matrix gather_rows(MatrixView values, std::span<const Index> rows) {
  Matrix picked(std::ssize(rows), values.cols);
  for (Index i = 0; i < picked.rows(); ++i) {
    std::ranges::copy(values.row(rows[i]), picked.row(i).begin());
  }
  return picked;
}

}  // namespace leaveout::core
