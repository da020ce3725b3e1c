#include "core/random.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "core/checks.hpp"

namespace leaveout::core {

Random::Random(std::uint64_t seed, std::uint64_t stream) {
  constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15ULL;
  std::uint64_t counter = scramble(scramble(seed + kGolden) + stream);
  for (std::uint64_t& word : state_) word = scramble(counter += kGolden);
}

Index Random::below_large(std::uint64_t range) {
  const int spare_bits = std::countl_zero(range - 1);
  std::uint64_t value = bits() >> spare_bits;
  while (value >= range) value = bits() >> spare_bits;
  return static_cast<Index>(value);
}

double Random::normal() {
  // The Box-Muller transform.
  const double radius = std::sqrt(-2 * std::log(1 - uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

std::vector<Index> Random::permutation(Index size) {
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  shuffle<Index>(order);
  return order;
}

std::vector<Index> Random::subset(Index size, Index count) {
  require(0 <= count && count <= size, "cannot draw ", count, " rows out of ", size);
  // Floyd's algorithm needs one draw for each member: it draws from [0, last], and takes `last`
  // itself if the value drawn is taken already. Reading the bit set then lists them in order.
  std::vector<std::uint64_t> taken(size / 64 + 1);
  for (Index last = size - count; last < size; ++last) {
    const Index drawn = below(last + 1);
    const Index member = (taken[drawn / 64] >> (drawn % 64) & 1) != 0 ? last : drawn;
    taken[member / 64] |= 1ULL << (member % 64);
  }
  std::vector<Index> members;
  members.reserve(count);
  for (Index word = 0; word < std::ssize(taken); ++word) {
    for (std::uint64_t rest = taken[word]; rest != 0; rest &= rest - 1) {
      members.push_back(word * 64 + std::countr_zero(rest));
    }
  }
  return members;
}

}  // namespace leaveout::core
