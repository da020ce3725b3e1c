// Random numbers that are the same with every compiler, unlike the std:: distributions.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::core {

// The SplitMix64 finaliser: a bijection that scatters nearby inputs.
constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9ULL;
  word = (word ^ (word >> 27)) * 0x94d049bb133111ebULL;
  return word ^ (word >> 31);
}

// The xoshiro256++ generator. Give each parallel task its number as `stream`.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0);

  std::uint64_t bits() {
    const std::uint64_t result = std::rotl(state_[0] + state_[3], 23) + state_[0];
    const std::uint64_t shifted = state_[1] << 17;
    state_[2] ^= state_[0];
    state_[3] ^= state_[1];
    state_[1] ^= state_[2];
    state_[0] ^= state_[3];
    state_[2] ^= shifted;
    state_[3] = std::rotl(state_[3], 45);
    return result;
  }

  // Uniform on [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  // Exactly uniform on [0, bound), for bound >= 1.
  Index below(Index bound) {
    const auto range = static_cast<std::uint64_t>(bound);
    if (range >> 32 != 0) return below_large(range);
    // Lemire's method: the high half of a 32-bit random number times the range. Rejecting the few
    // products whose low half is below 2³² mod range makes all results equally likely.
    std::uint64_t product = (bits() >> 32) * range;
    if (static_cast<std::uint32_t>(product) < range) [[unlikely]] {
      const std::uint64_t biased = (1ULL << 32) % range;
      while (static_cast<std::uint32_t>(product) < biased) product = (bits() >> 32) * range;
    }
    return static_cast<Index>(product >> 32);
  }

  double normal();

  template <class T>
  void shuffle(std::span<T> items) {
    for (Index i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

  std::vector<Index> permutation(Index size);
  // `count` distinct values of [0, size), uniformly and in increasing order.
  std::vector<Index> subset(Index size, Index count);

 private:
  Index below_large(std::uint64_t range);

  std::array<std::uint64_t, 4> state_{};
};

}  // namespace leaveout::core
