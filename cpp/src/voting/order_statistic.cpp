// A random sample gives two values that very likely bracket the answer. One pass counts what lies
// below the bracket and collects the few values inside it. If the bracket misses, all values are
// searched, so the answer is exact either way.
#include "voting/order_statistic.hpp"

#include <algorithm>
#include <array>

#include "core/random.hpp"
#include "core/statistics.hpp"

namespace leaveout::voting {

double order_statistic(VectorView values, Index rank) {
  constexpr Index kSample = 4096;
  // Four standard errors of a rank in the sample.
  constexpr Index kMargin = 128;
  constexpr Index kBatch = 1024;
  const Index size = std::ssize(values);
  if (size > 4 * kSample) {
    core::Random random(0);
    Vector sample(kSample);
    for (double& value : sample) value = values[random.below(size)];
    const Index middle = rank * kSample / size;
    const double low = core::select(sample, std::max<Index>(middle - kMargin, 0));
    const double high = core::select(sample, std::min(middle + kMargin, kSample - 1));

    Index below = 0;
    Vector inside;
    std::array<double, kBatch> batch{};
    for (Index first = 0; first < size; first += kBatch) {
      // Every value is written and only some are kept, as a branch would often be mispredicted.
      Index count = 0;
      for (const double value : values.subspan(first, std::min(kBatch, size - first))) {
        const Index is_below = value < low;
        batch[count] = value;
        below += is_below;
        count += static_cast<Index>(value <= high) - is_below;
      }
      inside.insert(inside.end(), batch.begin(), batch.begin() + count);
    }
    if (rank >= below && rank - below < std::ssize(inside))
      return core::select(inside, rank - below);
  }
  Vector all(values.begin(), values.end());
  return core::select(all, rank);
}

}  // namespace leaveout::voting
