// Sums of entries drawn with replacement from a table that is larger than the cache.
//
// Drawing entries one by one would miss the cache almost every time. But a sum does not depend on
// the order of its terms. So the table is split in two, a binomial number decides how many of each
// sum's draws fall in either part, and so on until a part fits the cache. All the sums then take
// their draws from that part together.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "core/random.hpp"

namespace leaveout::certify {

// An exact Binomial(trials, part/whole). A trial succeeds if its uniform number is below the
// probability, and the two are compared one binary digit at a time. At each digit, an open trial
// differs from the probability with chance ½, which decides it: as a success if the probability's
// digit is 1. Only the count of such trials is needed, and that is the number of ones in as many
// random bits.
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

// Adds draws[r] random entries of the table to sums[r], for each r. Parts are split until their
// size is a power of two of at most 2¹⁶, so that one random word gives four indices.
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
