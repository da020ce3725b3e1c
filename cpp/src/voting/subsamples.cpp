#include "leaveout/voting/subsamples.hpp"

#include <utility>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "voting/bits.hpp"

namespace leaveout::voting {
namespace {

constexpr int kDigits = 8;
constexpr Index kCertain = 1 << kDigits;

// Each bit is set with probability odds / kCertain, at one random word per binary digit.
Word biased_word(core::Random& random, Index odds) {
  if (odds == kCertain) return ~Word{0};
  Word word = 0;
  for (int digit = std::countr_zero(static_cast<Word>(odds)); digit < kDigits; ++digit) {
    word = (odds >> digit & 1) != 0 ? word | random.bits() : word & random.bits();
  }
  return word;
}

// Rounded away from one half, so that the rows that are left to flip are easy to hit.
Index starting_odds(Index size, Index pool_size) {
  if (2 * size > pool_size) return kCertain - starting_odds(pool_size - size, pool_size);
  return 32 * size < pool_size ? 0 : size * kCertain / pool_size;
}

// Tosses a coin for every row, then flips random rows until the count is right. No step tells one
// row of the pool from another, so all subsets of the size are equally likely.
Bits draw(core::Random random, Index n_rows, const Bits& pool, Index pool_size, Index size) {
  Bits members(pool.size());
  Index count = 0;
  if (const Index odds = size == 0 ? 0 : starting_odds(size, pool_size); odds != 0) {
    for (Index word = 0; word < std::ssize(pool); ++word) {
      members[word] = biased_word(random, odds) & pool[word];
      count += count_ones(members[word]);
    }
  }
  const Word adding = count < size ? ~Word{0} : 0;
  for (Index flips = count < size ? size - count : count - size; flips > 0;) {
    const auto row = static_cast<Word>(random.below(n_rows));
    Word& word = members[row / kWordBits];
    const Word flip = (word ^ adding) & pool[row / kWordBits] & Word{1} << row % kWordBits;
    word ^= flip;
    flips -= flip != 0;
  }
  return members;
}

}  // namespace

Subsamples::Subsamples(Index n_rows, std::vector<Index> sizes, std::uint64_t seed, Pool pool,
                       std::uint16_t series)
    : n_rows_(n_rows), sizes_(std::move(sizes)), seed_(seed), pool_(pool), series_(series) {
  core::require_count("n_rows", n_rows, 1, kMostRows);
  core::require_count("the number of subsamples", count(), 0, kMostSubsamples);
  const Index half = n_rows / 2;
  pool_size_ = pool == Pool::all_rows ? n_rows : pool == Pool::first_half ? half : n_rows - half;
  for (const Index size : sizes_) {
    core::require(size >= 1 && size <= pool_size_, "a subsample's size is ", size,
                  "; it must be from 1 to the pool's ", pool_size_, " rows");
  }
  core::require_memory(static_cast<double>(n_rows) / 2, "drawing subsamples", "use fewer rows");
  pool_members_.assign(core::ceil_div(n_rows, kWordBits), ~Word{0});
  pool_members_.back() >>= core::round_up(n_rows, kWordBits) - n_rows;
  if (pool == Pool::all_rows) return;
  const Bits first = draw(core::Random(seed), n_rows, pool_members_, n_rows, half);
  for (Index word = 0; word < std::ssize(first); ++word) {
    pool_members_[word] &= pool == Pool::first_half ? first[word] : ~first[word];
  }
}

Bits Subsamples::members(Index subsample) const {
  core::require(subsample >= 0 && subsample < count(), "subsample=", subsample,
                " must be at least 0 and below ", count());
  // Stream 0 splits the rows.
  const Word stream = (Word{series_} + 1) << 32 | static_cast<Word>(subsample);
  return draw(core::Random(seed_, stream), n_rows_, pool_members_, pool_size_, sizes_[subsample]);
}

std::vector<Index> Subsamples::rows(Index subsample) const {
  const Bits bits = members(subsample);
  core::require_memory(8.0 * static_cast<double>(sizes_[subsample]), "listing a subsample",
                       "use smaller subsamples");
  return list_members<Index>(bits, sizes_[subsample]);
}

}  // namespace leaveout::voting
