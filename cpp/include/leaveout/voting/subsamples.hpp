// Random subsamples, each uniform without replacement and independent of the others.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::voting {

// Row numbers, in increasing order.
using Rows = std::span<const Index>;

// Size limits. Requests past them throw SizeLimitExceeded.
inline constexpr Index kMostRows = 4'000'000'000;
inline constexpr Index kMostSubsamples = 1'000'000;
inline constexpr Index kMostCandidates = 10'000;

// Where subsamples come from. The seed splits the rows at random; the first half has ⌊n/2⌋.
enum class Pool { all_rows, first_half, second_half };

// Subsamples that are drawn on demand. Any process that builds one from the same arguments gets
// the same rows, so row numbers never need to travel.
class Subsamples {
 public:
  Subsamples() = default;
  // Sets that share a seed are independent if their `series` differs.
  Subsamples(Index n_rows, std::vector<Index> sizes, std::uint64_t seed, Pool pool = Pool::all_rows,
             std::uint16_t series = 0);

  Index count() const { return std::ssize(sizes_); }
  Index n_rows() const { return n_rows_; }
  const std::vector<Index>& sizes() const { return sizes_; }
  std::uint64_t seed() const { return seed_; }
  Pool pool() const { return pool_; }
  std::uint16_t series() const { return series_; }

  std::vector<Index> rows(Index subsample) const;
  // The same rows as bits: row i is bit i % 64 of word i / 64.
  std::vector<std::uint64_t> members(Index subsample) const;

 private:
  Index n_rows_ = 0;
  std::vector<Index> sizes_;
  std::uint64_t seed_ = 0;
  Pool pool_ = Pool::all_rows;
  std::uint16_t series_ = 0;
  Index pool_size_ = 0;
  std::vector<std::uint64_t> pool_members_;
};

}  // namespace leaveout::voting
