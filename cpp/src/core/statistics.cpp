#include "core/statistics.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/linalg.hpp"
#include "core/quickselect.hpp"
#include "core/random.hpp"

namespace leaveout::core {

double select(std::span<double> values, Index rank) {
  place_rank(values, rank, std::identity{});
  return values[rank];
}

std::pair<double, double> likely_range(Index size, Index rank,
                                       const std::function<double(Index)>& value_at) {
  constexpr double kUnbounded = std::numeric_limits<double>::infinity();
  const Index n_sample = size < 250'000 ? 1024 : 4096;
  if (size < 8 * n_sample || rank >= size) return {-kUnbounded, kUnbounded};
  Vector sample(n_sample);
  for (Index k = 0; k < n_sample; ++k) sample[k] = value_at(scramble(k + 1) % size);
  const double share = static_cast<double>(rank) / size;
  const auto center = static_cast<Index>(share * n_sample);
  const auto margin = static_cast<Index>(3 + 3.5 * std::sqrt(n_sample * share * (1 - share)));
  const double low = center < margin ? -kUnbounded : select(sample, center - margin);
  return {low, center + margin >= n_sample ? kUnbounded : select(sample, center + margin)};
}

namespace {

// A copy of some values that holds the ranks from `first` to `last`, and how many lie below it.
std::pair<Vector, Index> copy_around(VectorView values, Index first, Index last) {
  const Index n = std::ssize(values);
  const auto range = likely_range(n, last, [&](Index i) { return values[i]; });
  if (std::isinf(range.first) && std::isinf(range.second))
    return {Vector(values.begin(), values.end()), 0};
  Vector near;
  Index below = 0;
  std::array<double, 1024> batch{};
  for (Index begin = 0; begin < n; begin += std::ssize(batch)) {
    // Every value is written and only some are kept, as a branch would often be mispredicted.
    Index count = 0;
    for (const double value : values.subspan(begin, std::min(std::ssize(batch), n - begin))) {
      batch[count] = value;
      below += static_cast<Index>(value < range.first);
      count +=
          static_cast<Index>(!(value < range.first)) & static_cast<Index>(!(value > range.second));
    }
    near.insert(near.end(), batch.begin(), batch.begin() + count);
  }
  if (below > first || below + std::ssize(near) <= last)
    return {Vector(values.begin(), values.end()), 0};
  return {std::move(near), below};
}

}  // namespace

double value_of_rank(VectorView values, Index rank) {
  auto [near, below] = copy_around(values, rank, rank);
  return select(near, rank - below);
}

double median(VectorView values) {
  const Index n = std::ssize(values);
  if (n == 0) return 0;
  auto [near, below] = copy_around(values, (n - 1) / 2, n / 2);
  const Index half = n / 2 - below;
  const double upper = select(near, half);
  if (n % 2 == 1) return upper;
  return std::midpoint(*std::max_element(near.begin(), near.begin() + half), upper);
}

double mean(VectorView values) {
  if (values.empty()) return 0;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

Matrix gather_rows(MatrixView values, std::span<const Index> rows) {
  Matrix picked = Matrix::uninitialized(std::ssize(rows), values.cols);
  kernels::rows().pick_scaled(block_of(values), rows.data(), nullptr, picked.rows(), picked.data(),
                              picked.cols());
  return picked;
}

}  // namespace leaveout::core
