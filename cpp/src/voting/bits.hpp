// Sets of rows held as bits.
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::voting {

using Word = std::uint64_t;
using Bits = std::vector<Word>;
inline constexpr Index kWordBits = 64;

// std::popcount would be a library call here, since baseline x86-64 has no instruction for it.
constexpr Index count_ones(Word word) {
  word -= word >> 1 & 0x5555555555555555ULL;
  word = (word & 0x3333333333333333ULL) + (word >> 2 & 0x3333333333333333ULL);
  word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0fULL;
  return static_cast<Index>(word * 0x0101010101010101ULL >> 56);
}

inline bool has_member(const Bits& bits, Index row) {
  return (bits[row / kWordBits] >> row % kWordBits & 1) != 0;
}

// The members in increasing order; `count` is their number.
inline std::vector<Index> list_members(const Bits& bits, Index count) {
  // A member or two are written for every word, and the cursor passes only those that exist. That
  // saves sparse sets a mispredicted branch for each member. kStop keeps countr_zero below 64.
  constexpr Word kStop = 1ULL << 63;
  std::vector<Index> rows(count + 2);
  Index* next = rows.data();
  for (Index word = 0; word < std::ssize(bits); ++word) {
    Word rest = bits[word];
    const auto write_lowest = [&] {
      *next = word * kWordBits + std::countr_zero(rest | kStop);
      next += rest != 0;
      rest &= rest - 1;
    };
    write_lowest();
    if (2 * count > std::ssize(bits)) write_lowest();
    for (; rest != 0; rest &= rest - 1) {
      *next++ = word * kWordBits + std::countr_zero(rest);
    }
  }
  rows.resize(count);
  return rows;
}

}  // namespace leaveout::voting
