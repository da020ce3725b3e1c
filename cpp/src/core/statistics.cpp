#include "core/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/random.hpp"

namespace leaveout::core {

double select(std::span<double> values, Index rank) {
  std::ranges::nth_element(values, values.begin() + rank);
  return values[rank];
}

std::pair<double, double> likely_range(Index size, Index rank,
                                       const std::function<double(Index)>& value_at) {
  constexpr double kUnbounded = std::numeric_limits<double>::infinity();
  constexpr Index kSample = 1024;
  if (size < 8 * kSample || rank >= size) return {-kUnbounded, kUnbounded};
  Vector sample(kSample);
  for (Index k = 0; k < kSample; ++k) sample[k] = value_at(scramble(k + 1) % size);
  const double share = static_cast<double>(rank) / size;
  const auto center = static_cast<Index>(share * kSample);
  const auto margin = static_cast<Index>(3 + 3.5 * std::sqrt(kSample * share * (1 - share)));
  const double low = center < margin ? -kUnbounded : select(sample, center - margin);
  return {low, center + margin >= kSample ? kUnbounded : select(sample, center + margin)};
}

double median(VectorView values) {
  const Index n = std::ssize(values);
  if (n == 0) return 0;
  const auto [low, high] = likely_range(n, n / 2, [&](Index i) { return values[i]; });
  Vector near(n);
  Index below = 0;
  Index count = 0;
  for (const double value : values) {
    near[count] = value;
    below += static_cast<Index>(value < low);
    count += static_cast<Index>(!(value < low)) & static_cast<Index>(!(value > high));
  }
  if (below > (n - 1) / 2 || below + count <= n / 2) {
    near.assign(values.begin(), values.end());
    below = 0;
    count = n;
  }
  const Index half = n / 2 - below;
  const double upper = select(std::span(near).first(count), half);
  if (n % 2 == 1) return upper;
  return std::midpoint(*std::max_element(near.begin(), near.begin() + half), upper);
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
