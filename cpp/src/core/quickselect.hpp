// Selection by rank, with few branches that the processor could mispredict.
#pragma once

#include <algorithm>
#include <span>

#include "leaveout/matrix.hpp"

namespace leaveout::core {

// Moves the items that pass to the front, and counts them.
template <class Item>
Index move_to_front(std::span<Item> items, const auto& passes) {
  Item* next = items.data();
  for (Item& place : items) {
    const Item item = place;
    place = *next;
    *next = item;
    next += static_cast<Index>(passes(item));
  }
  return next - items.data();
}

// As nth_element, by keys without NaN. It hands over to that if it is unlucky for too long.
template <class Item>
void place_rank(std::span<Item> items, Index rank, const auto& key) {
  for (Index budget = 8 * std::ssize(items); items.size() > 8 && budget > 0;) {
    const Index size = std::ssize(items);
    budget -= size;
    const double first = key(items[size / 4]);
    const double second = key(items[size / 2]);
    const double third = key(items[size - size / 4]);
    const double pivot = std::clamp(third, std::min(first, second), std::max(first, second));
    Index before = move_to_front(items, [&](const Item& item) { return key(item) < pivot; });
    if (rank < before) {
      items = items.first(before);
      continue;
    }
    if (before < size / 8) {
      // Many keys may equal the pivot.
      before += move_to_front(items.subspan(before),
                              [&](const Item& item) { return key(item) <= pivot; });
      if (rank < before) return;
    }
    items = items.subspan(before);
    rank -= before;
  }
  std::ranges::nth_element(items, items.begin() + rank, {}, key);
}

}  // namespace leaveout::core
