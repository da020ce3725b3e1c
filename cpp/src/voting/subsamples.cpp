// Draws uniform subsets of the rows, as bit sets.
//
// Picking members one at a time would cost a random number for each. Instead a biased coin is
// tossed for 64 rows at once, which gives about the right count, and then random rows are flipped
// until the count is exact. No step tells one row of the pool from another, so all subsets of that
// size are equally likely. Each subsample has its own random stream, so it is drawn on demand and
// need not be stored.
#include "leaveout/voting/subsamples.hpp"

#include <algorithm>
#include <utility>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "voting/bits.hpp"

namespace leaveout::voting {
namespace {

constexpr int kDigits = 8;
constexpr Index kCertain = 1 << kDigits;

// Each bit is set with probability odds/kCertain, for odds above 0. OR with a random word takes a
// bit's probability p to (1 + p)/2, and AND takes it to p/2. So going through the binary digits of
// `odds` from the lowest builds up that fraction.
Word biased_word(core::Random& random, Index odds) {
  if (odds == kCertain) return ~Word{0};
  Word word = 0;
  for (int digit = std::countr_zero(static_cast<Word>(odds)); digit < kDigits; ++digit) {
    word = (odds >> digit & 1) != 0 ? word | random.bits() : word & random.bits();
  }
  return word;
}

// The coin's odds, rounded away from one half. The rows that must then be flipped are usually of
// the commoner kind, which random picks find quickly. A very small subset starts empty.
Index starting_odds(Index size, Index pool_size) {
  if (2 * size > pool_size) return kCertain - starting_odds(pool_size - size, pool_size);
  return 32 * size < pool_size ? 0 : size * kCertain / pool_size;
}

Bits draw(core::Random random, Index n_rows, const Bits& pool, Index pool_size, Index size) {
  Bits members(pool.size());
  Index count = 0;
  if (const Index odds = size == 0 ? 0 : starting_odds(size, pool_size); odds != 0) {
    for (Index word = 0; word < std::ssize(pool); ++word) {
      members[word] = biased_word(random, odds) & pool[word];
      count += count_ones(members[word]);
    }
  }
  // All ones if rows must be added, and 0 if they must be removed. A pick counts only if the row is
  // in the pool and not yet in the wanted state.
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

// The rows that draw() gives for a subset that starts empty, without a bit for every row.
std::vector<Index> draw_few(core::Random random, Index n_rows, const Bits& pool, Index size) {
  std::vector<Index> rows;
  rows.reserve(size);
  while (std::ssize(rows) < size) {
    const Index row = random.below(n_rows);
    const auto place = std::ranges::lower_bound(rows, row);
    const bool is_new = place == rows.end() || *place != row;
    if (is_new && has_member(pool, row)) rows.insert(place, row);
  }
  return rows;
}

core::Random stream_of(const Subsamples& subsamples, Index subsample) {
  core::require(subsample >= 0 && subsample < subsamples.count(), "subsample=", subsample,
                " must be at least 0 and below ", subsamples.count());
  // Stream 0 is kept for splitting the rows into halves.
  const Word stream = (Word{subsamples.series()} + 1) << 32 | static_cast<Word>(subsample);
  return core::Random(subsamples.seed(), stream);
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
  const core::Random random = stream_of(*this, subsample);
  return draw(random, n_rows_, pool_members_, pool_size_, sizes_[subsample]);
}

std::vector<Index> Subsamples::rows(Index subsample) const {
  const core::Random random = stream_of(*this, subsample);
  const Index size = sizes_[subsample];
  if (size <= 256 && 1024 * size <= pool_size_)
    return draw_few(random, n_rows_, pool_members_, size);
  core::require_memory(8.0 * static_cast<double>(size), "listing a subsample",
                       "use smaller subsamples");
  return list_members(members(subsample), size);
}

}  // namespace leaveout::voting
