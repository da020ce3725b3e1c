// A sample to tune on that treats training and test rows alike. Each row is hashed from the seed
// and its own values, and the rows with the lowest hashes are taken. Swapping two rows then changes
// neither the values that are drawn nor their order, which a draw by position could not promise.
#include <algorithm>
#include <bit>
#include <cmath>

#include "core/checks.hpp"
#include "core/random.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {
namespace {

std::uint64_t hash_in(std::uint64_t hash, double value) {
  // Equal values must hash alike: every NaN gets one code, and adding 0 turns −0 into 0.
  return core::scramble(hash + (std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0)));
}

}  // namespace

std::vector<Index> symmetric_sample(MatrixView x, VectorView y, std::uint64_t seed) {
  core::require_shape("X", x);
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  const std::uint64_t start = core::Random(seed).bits();
  std::vector<std::pair<std::uint64_t, Index>> hashed(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    hashed[i] = {hash_in(start, y[i]), i};
    for (const double value : x.row(i)) hashed[i].first = hash_in(hashed[i].first, value);
  }
  // Copies of a row are told apart by their count, or one row could fill the whole sample.
  std::ranges::sort(hashed);
  std::uint64_t previous = 0;
  std::uint64_t copies = 0;
  for (auto& [hash, row] : hashed) {
    copies = hash == previous ? copies + 1 : 0;
    previous = hash;
    hash = core::scramble(hash + copies);
  }
  const Index count = std::min(kMostTuningRows, x.rows);
  std::ranges::partial_sort(hashed, hashed.begin() + count);
  std::vector<Index> rows(count);
  for (Index k = 0; k < count; ++k) rows[k] = hashed[k].second;
  return rows;
}

}  // namespace leaveout::conformal
