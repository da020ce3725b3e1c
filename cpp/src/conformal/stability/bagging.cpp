#include "leaveout/conformal/bagging.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"

namespace leaveout::conformal {

Bags draw_bags(Index n_rows, const BaggingOptions& options, const Execution& execution) {
  // Apart from the streams that draw a pilot or a split from the same seed.
  constexpr std::uint64_t kFirstBagStream = 1ULL << 42;
  const Index size = options.bag_size;
  core::require_count("n_rows", n_rows, 1, 200'000'000);
  core::require_count("n_bags", options.n_bags, 1, kMostBags);
  core::require_count("bag_size", size, 1, n_rows);
  core::require_memory(8.0 * options.n_bags * size, "the bags", "use fewer or smaller bags");
  Bags bags{std::vector<Index>(options.n_bags * size)};
  std::vector<Index> entered(options.n_bags);
  // Reservoir sampling, whose next draw says what one more row would do.
  core::parallel_for(execution, options.n_bags, [&](Index bag, int) {
    core::Random random(options.seed, kFirstBagStream + bag);
    const std::span<Index> rows = std::span(bags.rows).subspan(bag * size, size);
    std::iota(rows.begin(), rows.end(), 0);
    random.shuffle(rows);
    for (Index row = size; row < n_rows; ++row) {
      if (const Index slot = random.below(row + 1); slot < size) rows[slot] = row;
    }
    entered[bag] = random.below(n_rows + 1) < size ? 1 : 0;
  });
  const Index moving = std::max(std::reduce(entered.begin(), entered.end()),
                                core::ceil_div(options.n_bags * size, n_rows + 1));
  bags.moving_share = static_cast<double>(moving) / static_cast<double>(options.n_bags);
  return bags;
}

StabilityBound bagging_bound(double moving_share, double low, double high, Index n_training,
                             Index n_test) {
  core::require(moving_share > 0 && moving_share <= 1, "moving_share is ", moving_share,
                "; take it from draw_bags");
  core::require(low <= high && std::isfinite(high - low), "the prediction range is (", low, ", ",
                high, "); it needs finite ends with low <= high");
  core::require_count("n_training", n_training, 1, Index{1} << 40);
  core::require_count("n_test", n_test, 0, Index{1} << 40);
  core::require_memory(8.0 * n_training + 24.0 * n_test, "the bound", "use fewer rows");
  const Vector movement(n_test, (high - low) * moving_share);
  StabilityBound bound{std::vector<Index>(n_test), Vector(n_training, 1.0), movement, movement};
  std::iota(bound.rows.begin(), bound.rows.end(), 0);
  return bound;
}

}  // namespace leaveout::conformal
