#include "conformal/local/twins.hpp"

#include <algorithm>
#include <bit>

#include "core/random.hpp"

namespace leaveout::conformal {
namespace {

std::uint64_t hash_of(VectorView row) {
  std::uint64_t hash = 0;
  // Adding 0 turns −0 into 0.
  for (const double value : row)
    hash = core::scramble(hash ^ std::bit_cast<std::uint64_t>(value + 0.0));
  return hash;
}

}  // namespace

std::vector<Index> merge_twins(View<double> rows) {
  constexpr Index kEmpty = -1;
  std::vector<Index> table(std::bit_ceil<std::size_t>(2 * rows.rows), kEmpty);
  std::vector<Index> sets(rows.rows);
  Index count = 0;
  for (Index i = 0; i < rows.rows; ++i) {
    std::size_t slot = hash_of(rows.row(i)) & (table.size() - 1);
    while (table[slot] != kEmpty && !std::ranges::equal(rows.row(table[slot]), rows.row(i))) {
      slot = (slot + 1) & (table.size() - 1);
    }
    if (table[slot] == kEmpty) {
      if (count < i) std::ranges::copy(rows.row(i), rows.row(count).begin());
      table[slot] = count++;
    }
    sets[i] = table[slot];
  }
  return sets;
}

void TwinLabels::add(double label) {
  const double step = label - mean;
  mean += step / ++count;
  scatter += step * (label - mean);
}

TwinLabels TwinLabels::without(double label) const {
  const double rest = mean - (label - mean) / (count - 1);
  return {count - 1, rest, std::max(0.0, scatter - (label - mean) * (label - rest))};
}

}  // namespace leaveout::conformal
