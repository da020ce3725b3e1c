// Each bag is drawn by reservoir sampling: it starts with the first s rows, shuffled, and each
// later row i replaces a random one of them with probability s/(i + 1). A row added at the end
// takes one more draw from the bag's stream and changes no earlier one. Making that draw now tells
// which bags a test row would enter, before any test row is seen. Their share of all bags is the
// moving share.
#include "leaveout/conformal/bagging.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

void require_range(double low, double high) {
  core::require(low <= high && std::isfinite(high - low), "the prediction range is (", low, ", ",
                high, "); it needs finite ends with low <= high");
}

}  // namespace

Bags draw_bags(Index n_rows, const BaggingOptions& options, const Execution& execution) {
  // These streams lie far from those that draw a pilot or a split from the same seed.
  constexpr std::uint64_t kFirstBagStream = 1ULL << 42;
  const Index size = options.bag_size;
  core::require_count("n_rows", n_rows, 1, 200'000'000);
  core::require_count("n_bags", options.n_bags, 1, kMostBags);
  core::require_count("bag_size", size, 1, n_rows);
  core::require_memory(8.0 * options.n_bags * size, "the bags", "use fewer or smaller bags");
  Bags bags{std::vector<Index>(options.n_bags * size)};
  std::vector<Index> entered(options.n_bags);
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

BaggingSettings tune_bagging(VectorView y_pilot, Index n_samples) {
  core::require_finite("y", y_pilot);
  core::require_count("n_samples", n_samples, 1, std::numeric_limits<Index>::max());
  BaggingSettings settings{.bag_size = std::min(n_samples, std::max<Index>(2, n_samples / 50))};
  if (y_pilot.empty()) return settings;
  Vector labels(y_pilot.begin(), y_pilot.end());
  const Index tail = std::ssize(labels) / 100;
  settings.low = core::select(labels, tail);
  settings.high = core::select(labels, std::ssize(labels) - 1 - tail);
  return settings;
}

Vector bagged_mean(const std::function<Vector(Index bag)>& member, Index n_bags, Index n_rows,
                   double low, double high) {
  core::require(static_cast<bool>(member), "member is empty; pass a function");
  require_range(low, high);
  core::require_count("n_bags", n_bags, 1, kMostBags);
  core::require_count("n_rows", n_rows, 0, Index{1} << 40);
  core::require_memory(16.0 * n_rows, "the predictions", "use fewer rows");
  // Summing the heights above `low` keeps their digits when the range lies far from 0.
  Vector mean(n_rows);
  for (Index bag = 0; bag < n_bags; ++bag) {
    const Vector predictions = member(bag);
    core::require_same_rows("a member's predictions", std::ssize(predictions), "X", n_rows);
    core::require_no_nan("a member's predictions", predictions);
    for (Index j = 0; j < n_rows; ++j) mean[j] += std::clamp(predictions[j], low, high) - low;
  }
  for (double& value : mean) value = low + value / static_cast<double>(n_bags);
  return mean;
}

StabilityBound bagging_bound(double moving_share, double low, double high, Index n_training,
                             Index n_test) {
  core::require(moving_share > 0 && moving_share <= 1, "moving_share is ", moving_share,
                "; take it from draw_bags");
  require_range(low, high);
  core::require_count("n_training", n_training, 1, Index{1} << 40);
  core::require_count("n_test", n_test, 0, Index{1} << 40);
  core::require_memory(8.0 * n_training + 24.0 * n_test, "the bound", "use fewer rows");
  const Vector movement(n_test, (high - low) * moving_share);
  StabilityBound bound{std::vector<Index>(n_test), Vector(n_training, 1.0), movement, movement};
  std::iota(bound.rows.begin(), bound.rows.end(), 0);
  return bound;
}

}  // namespace leaveout::conformal
