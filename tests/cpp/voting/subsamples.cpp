#include "leaveout/voting/subsamples.hpp"

#include <algorithm>
#include <map>

#include "check.hpp"

namespace leaveout::voting {
namespace {

TEST(voting_subsets_are_uniform) {
  constexpr Index kDraws = 10000;
  for (const Index size : {2, 3}) {
    const Subsamples subsamples(5, std::vector(kDraws, size), 1);
    std::map<std::vector<Index>, int> counts;
    for (Index b = 0; b < kDraws; ++b) ++counts[subsamples.rows(b)];
    CHECK(counts.size() == 10);
    for (const auto& [subset, count] : counts) CHECK_NEAR(count, 1000, 4 * 30);  // Four sd.
  }
}

TEST(voting_rows_are_equally_likely_at_every_density) {
  constexpr Index kDraws = 2000;
  constexpr Index kRows = 131;
  for (const Index size : {2, 9, 65, 100, 129}) {
    const Subsamples subsamples(kRows, std::vector(kDraws, size), 2);
    std::vector<int> counts(kRows);
    for (Index b = 0; b < kDraws; ++b) {
      for (const Index row : subsamples.rows(b)) ++counts[row];
    }
    const double p = static_cast<double>(size) / kRows;
    for (const int count : counts) {
      CHECK_NEAR(count, kDraws * p, 4.5 * std::sqrt(kDraws * p * (1 - p)));
    }
  }
}

TEST(voting_series_and_subsamples_are_independent) {
  const Subsamples first(40000, {20000, 20000}, 3);
  const Subsamples second(40000, {20000}, 3, Pool::all_rows, 1);
  const Subsamples half(40000, {20000}, 3, Pool::first_half);
  for (const auto& other : {first.rows(1), second.rows(0), half.rows(0)}) {
    std::vector<Index> common;
    std::ranges::set_intersection(first.rows(0), other, std::back_inserter(common));
    CHECK_NEAR(common.size(), 10000, 4 * 50);
  }
}

TEST(voting_subsamples_stay_in_their_pool) {
  core::Random random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const Index n = 2 + random.below(300);
    const std::uint64_t seed = random.bits();
    const Index size = 1 + random.below(n / 2);
    const Subsamples first(n, {n / 2, size}, seed, Pool::first_half);
    const Subsamples second(n, {n - n / 2}, seed, Pool::second_half);
    std::vector<Index> all;
    std::ranges::merge(first.rows(0), second.rows(0), std::back_inserter(all));
    CHECK(all == Subsamples(n, {n}, 0).rows(0) && all.back() == n - 1);
    CHECK(std::ssize(first.rows(1)) == size && std::ranges::includes(first.rows(0), first.rows(1)));
  }
}

TEST(voting_subsamples_reject_bad_input) {
  CHECK_REJECTS("n_rows=0", Subsamples(0, {}, 0));
  CHECK_REJECTS("above the limit", Subsamples(kMostRows + 1, {}, 0));
  CHECK_REJECTS("pool's 2 rows", Subsamples(5, {3}, 0, Pool::first_half));
  CHECK_REJECTS("subsample=1", Subsamples(5, {3}, 0).rows(1));
  CHECK_REJECTS("subsample=0", Subsamples().rows(0));
}

}  // namespace
}  // namespace leaveout::voting
