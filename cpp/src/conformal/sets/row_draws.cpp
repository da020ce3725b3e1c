// A row's draw comes from a hash of its cells: the sum of each cell's bits times a key of its
// column. A zero adds nothing, so sparse and dense rows agree.
#include <bit>
#include <limits>

#include "core/checks.hpp"
#include "core/random.hpp"
#include "leaveout/conformal/set_calibration.hpp"

namespace leaveout::conformal {
namespace {

std::uint64_t key_of_column(Index column) {
  return core::scramble(static_cast<std::uint64_t>(column) + 1) | 1;
}

std::uint64_t bits_of_cell(double value) {
  static_assert(std::numeric_limits<float>::is_iec559, "a large double must become infinite");
  constexpr std::int32_t kInfinityBits = 0x7f800000;
  // Adding 0 turns −0 into 0. NaN has many patterns of bits, so it shares those of infinity.
  const auto bits = std::bit_cast<std::int32_t>(static_cast<float>(value) + 0.0F);
  const bool is_finite = (bits & kInfinityBits) != kInfinityBits;
  return static_cast<std::uint32_t>(is_finite ? bits : kInfinityBits);
}

double draw_of_hash(std::uint64_t hash, std::uint64_t seed) {
  return core::Random(seed, hash).uniform();
}

}  // namespace

Vector row_draws(MatrixView x, std::uint64_t seed) {
  core::require_shape("X", x);
  std::vector<std::uint64_t> keys(x.rows > 0 ? x.cols : 0);
  for (Index k = 0; k < std::ssize(keys); ++k) keys[k] = key_of_column(k);
  Vector draws(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    std::uint64_t hash = 0;
    for (Index k = 0; k < x.cols; ++k) hash += keys[k] * bits_of_cell(x(i, k));
    draws[i] = draw_of_hash(hash, seed);
  }
  return draws;
}

Vector row_draws(std::span<const Index> row_starts, std::span<const Index> columns,
                 VectorView values, std::uint64_t seed) {
  core::require_same_rows("columns", std::ssize(columns), "values", std::ssize(values));
  Vector draws;
  for (Index i = 0; i + 1 < std::ssize(row_starts); ++i) {
    const Index begin = row_starts[i];
    const Index end = row_starts[i + 1];
    core::require(begin >= 0 && begin <= end && end <= std::ssize(values), "row ", i,
                  " of the sparse X spans the entries from ", begin, " to ", end, " of ",
                  values.size(), "; row_starts must rise from 0 to their number");
    std::uint64_t hash = 0;
    for (Index k = begin; k < end; ++k) hash += key_of_column(columns[k]) * bits_of_cell(values[k]);
    draws.push_back(draw_of_hash(hash, seed));
  }
  return draws;
}

}  // namespace leaveout::conformal
