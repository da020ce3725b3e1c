// Selection through a sample, against sorting. The sample misleads where values hide from it.
#include "core/statistics.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "check.hpp"
#include "core/radix_sort.hpp"

namespace {

using namespace leaveout;

TEST(selection_among_many_values_is_that_of_sorting) {
  constexpr Index kSize = 8200;
  core::Random random(0);
  for (const int kind : {0, 1, 2}) {
    Vector values(kSize);
    for (double& value : values) value = kind == 1 ? random.below(3) : random.normal();
    // The places that the sample reads.
    for (Index k = 1; k <= 1024 && kind == 2; ++k) values[core::scramble(k) % kSize] += 100;
    Vector sorted = values;
    std::ranges::sort(sorted);
    CHECK(core::median(values) == std::midpoint(sorted[kSize / 2 - 1], sorted[kSize / 2]));
    for (const Index rank : {Index{0}, kSize / 10, 9 * kSize / 10, kSize - 1}) {
      CHECK(core::value_of_rank(values, rank) == sorted[rank]);
      Vector items = values;
      Index left = rank;
      const auto near =
          core::near_rank(std::span(items), left, std::identity{}, [](double) { return 1; });
      CHECK(core::select(near, left) == sorted[rank]);
      CHECK(kind != 0 || std::ssize(near) < kSize / 4);
    }
  }
}

TEST(radix_sort_moves_whole_items) {
  core::Random random(2);
  for (const double offset : {0.0, 1e9}) {
    std::vector<std::pair<double, Index>> items;
    items.reserve(3000);
    for (Index i = 0; i < 3000; ++i)
      items.emplace_back(offset + (i % 2 == 0 ? random.normal() : 1.0 * random.below(3)), i);
    auto expected = items;
    std::ranges::sort(expected);
    decltype(items) spare;
    core::radix_sort(items, spare, [](const auto& item) { return item.first; });
    CHECK(items == expected);
  }
}

TEST(selection_leaves_each_value_on_its_own_side) {
  core::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    Vector values(1 + random.below(200));
    const Index size = std::ssize(values);
    for (Index i = 0; i < size; ++i) {
      const std::array<double, 5> kinds = {random.normal(), 1.0 * random.below(3), 1.0 * i, 7,
                                           1.0 * std::min(i, size - i)};
      values[i] = kinds[trial % 5];
    }
    Vector sorted = values;
    std::ranges::sort(sorted);
    const Index rank = random.below(size);
    CHECK(core::select(values, rank) == sorted[rank]);
    std::sort(values.begin(), values.begin() + rank);
    std::sort(values.begin() + rank + 1, values.end());
    CHECK(values == sorted);
  }
}

}  // namespace
