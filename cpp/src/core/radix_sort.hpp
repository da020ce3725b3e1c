// Sorting by doubles without NaN in linear time.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::core {

// Three counting passes of 11 bits each order the values by their leading 33 bits. Values that
// share those bits form a run, which is usually short. A long run gets three more passes, on the
// rest. An item's own order must start with its number.
template <class Item, class Number = std::identity>
void radix_sort(std::type_identity_t<std::span<Item>> values, std::vector<Item>& spare,
                const Number& number_of = {}, int lowest_bit = 31) {
  constexpr int kDigitBits = 11;
  constexpr Index kDigits = 1 << kDigitBits;
  const Index size = std::ssize(values);
  if (size < 512) return std::sort(values.begin(), values.end());
  // Flipping all the bits of a negative value, and the sign bit of any other, gives integers in the
  // order of the doubles.
  const auto key = [&, lowest_bit](const Item& value) {
    const auto bits = std::bit_cast<std::uint64_t>(number_of(value));
    return (bits ^ (-(bits >> 63) | 1ULL << 63)) >> lowest_bit;
  };
  const auto digit = [&](const Item& value, int pass) {
    return pass * kDigits + static_cast<Index>(key(value) >> (pass * kDigitBits) & (kDigits - 1));
  };
  std::vector<Index> starts(3 * kDigits);
  for (const Item& value : values) {
    for (int pass = 0; pass < 3; ++pass) ++starts[digit(value, pass)];
  }
  spare.resize(std::max(spare.size(), values.size()));
  std::span<Item> source = values;
  std::span<Item> target = std::span(spare).first(size);
  for (int pass = 0; pass < 3; ++pass) {
    if (starts[digit(source[0], pass)] == size) continue;
    for (Index d = pass * kDigits, passed = 0; d < (pass + 1) * kDigits; ++d) {
      passed += std::exchange(starts[d], passed);
    }
    for (const Item& value : source) target[starts[digit(value, pass)]++] = value;
    std::swap(source, target);
  }
  if (source.data() != values.data()) std::ranges::copy(source, values.begin());
  if (lowest_bit == 0) return;
  for (Index begin = 0, end = 1; begin < size; begin = end++) {
    while (end < size && key(values[end]) == key(values[begin])) ++end;
    const std::span<Item> run = values.subspan(begin, end - begin);
    if (!std::ranges::is_sorted(run)) radix_sort(run, spare, number_of, 0);
  }
}

}  // namespace leaveout::core
