// A counting sort into buckets, whose edges are a sorted sample of the values.
#include "conformal/selection/search_order.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {

std::vector<Index> nearly_ascending(VectorView values, const Execution& execution) {
  const Index count = std::ssize(values);
  const auto n_buckets =
      static_cast<Index>(std::bit_ceil(std::min<std::size_t>(count / 256, 1 << 16)));
  if (count == 0) return {};
  Vector edges(n_buckets);
  for (Index k = 0; k < n_buckets; ++k) {
    const double value = values[core::scramble(k + 1) % count];
    edges[k] = std::isnan(value) ? 0 : value;
  }
  std::ranges::sort(edges);
  std::vector<std::uint16_t> buckets(count);
  core::parallel_blocks(execution, count, 1 << 15, [&](Index begin, Index end, int) {
    // A step at a time for many values, since each step must wait for the one before.
    constexpr Index kTogether = 256;
    for (Index first = begin; first < end; first += kTogether) {
      const Index last = std::min(first + kTogether, end);
      for (Index step = n_buckets / 2; step > 0; step /= 2) {
        for (Index i = first; i < last; ++i) {
          const bool is_above = edges[buckets[i] + step] <= values[i];
          buckets[i] += static_cast<std::uint16_t>(step * static_cast<Index>(is_above));
        }
      }
    }
  });
  std::vector<Index> next(n_buckets + 1);
  for (const Index bucket : buckets) ++next[bucket + 1];
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Index> order = core::large_vector<Index>(count);
  for (Index i = 0; i < count; ++i) order[next[buckets[i]]++] = i;
  return order;
}

}  // namespace leaveout::conformal
