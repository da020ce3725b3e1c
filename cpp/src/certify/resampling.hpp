// Sums of entries drawn with replacement from a table that is larger than the cache.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/random.hpp"

namespace leaveout::certify {

// An exact Binomial(trials, part/whole). Each trial's uniform number is compared with the
// probability one binary digit at a time, and a digit decides half of those still open.
inline Index draw_binomial(core::Random& random, Index trials, Index part, Index whole) {
  Index successes = 0;
  while (trials > 0 && part > 0) {
    Index decided = std::popcount(random.bits() & ((1ULL << trials % 64) - 1));
    for (Index word = 0; word < trials / 64; ++word) decided += std::popcount(random.bits());
    trials -= decided;
    part *= 2;
    if (part < whole) continue;
    part -= whole;
    successes += decided;
  }
  return successes;
}

// Adds draws[r] random entries of the table to sums[r], for each r. The draws are shared out
// between the table's halves until a part fits the cache, where all the sums then take theirs.
inline void add_draws(std::span<const float> table, std::vector<Index> draws,
                      std::span<double> sums, core::Random& random) {
  if (table.size() > 1U << 16 || !std::has_single_bit(table.size())) {
    const auto left = static_cast<Index>(std::bit_floor(table.size() - 1));
    std::vector<Index> left_draws(draws.size());
    for (Index r = 0; r < std::ssize(draws); ++r) {
      draws[r] -= left_draws[r] = draw_binomial(random, draws[r], left, std::ssize(table));
    }
    add_draws(table.first(left), std::move(left_draws), sums, random);
    add_draws(table.subspan(left), std::move(draws), sums, random);
    return;
  }
  const std::uint64_t mask = table.size() - 1;
  core::Random local = random;  // A copy stays in registers.
  for (Index r = 0; r < std::ssize(draws); ++r) {
    double sum = 0;
    for (Index i = 0; i < draws[r] / 4; ++i) {
      const std::uint64_t word = local.bits();
      sum += (table[word & mask] + table[word >> 16 & mask]) +
             (table[word >> 32 & mask] + table[word >> 48 & mask]);
    }
    for (Index i = 0; i < draws[r] % 4; ++i) sum += table[local.bits() & mask];
    sums[r] += sum;
  }
  random = local;
}

}  // namespace leaveout::certify
