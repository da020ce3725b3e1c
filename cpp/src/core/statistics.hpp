// Small summaries of vectors without NaN.
#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "core/reserve.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::core {

// The value of 0-based rank `rank`. Reorders `values` as nth_element does.
double select(std::span<double> values, Index rank);
// The same, but it leaves the values as they are.
double value_of_rank(VectorView values, Index rank);
// For a selection among many values: two that the value of this rank very probably lies between,
// with few others. They come from a sample, so the caller must check. It is (−∞, ∞) for few values.
std::pair<double, double> likely_range(Index size, Index rank,
                                       const std::function<double(Index)>& value_at);
// Both are 0 for no values.
double median(VectorView values);
double mean(VectorView values);

template <class T>
std::vector<T> gather(std::span<const T> values, std::span<const Index> rows) {
  std::vector<T> picked;
  reserve_large(picked, std::ssize(rows));
  for (const Index row : rows) picked.push_back(values[row]);
  return picked;
}
// Narrows a selection among items that each stand for some copies of a value. Returns those that
// can have this 0-based rank, which it lowers by the copies that are left below. Reorders the
// items.
template <class Item>
std::span<Item> near_rank(std::span<Item> items, Index& rank, const auto& value_of,
                          const auto& copies_of) {
  const auto range =
      likely_range(std::ssize(items), rank, [&](Index i) { return value_of(items[i]); });
  if (std::isinf(range.first) && std::isinf(range.second)) return items;
  Index below = 0;
  Index within = 0;
  std::size_t count = 0;
  for (Item& item : items) {
    const double value = value_of(item);
    below += value < range.first ? copies_of(item) : 0;
    if (static_cast<int>(value >= range.first) & static_cast<int>(value <= range.second)) {
      within += copies_of(item);
      std::swap(item, items[count++]);
    }
  }
  if (rank < below || rank >= below + within) return items;
  rank -= below;
  return items.first(count);
}

Matrix gather_rows(MatrixView values, std::span<const Index> rows);

}  // namespace leaveout::core
