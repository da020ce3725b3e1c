#include "kernels/agreement.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

using Word = std::uint64_t;

template <class Label>
double weigh(const Label* votes, Label label, const double* weights, Index size) {
  // Three plain loops vectorise, where one would branch on every vote.
  constexpr Index kRun = 256;
  constexpr Index kSums = 8;
  std::int32_t hits[kRun];
  double terms[kRun];
  double sums[kSums] = {};
  double total = 0;
  for (Index first = 0; first < size; first += kRun) {
    const Index count = size - first < kRun ? size - first : kRun;
    for (Index j = 0; j < count; ++j) hits[j] = votes[first + j] == label;
    for (Index j = 0; j < count; ++j) terms[j] = hits[j] * weights[first + j];
    Index j = 0;
    for (; j + kSums <= count; j += kSums) {
      for (Index k = 0; k < kSums; ++k) sums[k] += terms[j + k];
    }
    for (; j < count; ++j) total += terms[j];
  }
  for (const double sum : sums) total += sum;
  return total;
}

template <class Label>
void pack(const Label* __restrict votes, Index stride, const Label* __restrict labels, Index rows,
          Index size, std::uint8_t* __restrict bytes) {
  const auto fill = [&](Index count) {
    for (Index j = 0; j < size; ++j) {
      std::uint8_t byte = 0;
      for (Index r = 0; r < count; ++r) byte |= votes[r * stride + j] == labels[r] ? 1 << r : 0;
      bytes[j] = byte;
    }
  };
  // A constant count lets the compiler vectorise across voters.
  if (rows == 8) return fill(8);
  fill(rows);
}

// Adds a and b to `sum` in every bit position, and returns the carries.
inline Word carry_save(Word& sum, Word a, Word b) {
  const Word odd = a ^ b;
  const Word carries = (a & b) | (odd & sum);
  sum ^= odd;
  return carries;
}

inline Word count_each_byte(Word word) {
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
}

// Harley and Seal's method. For every bit position, `ones` to `eights` hold the binary digits of a
// running count of differences, which is updated by bitwise adders. Only the carry out of `eights`
// needs a population count, once in 16 lines. Counts are kept for each byte, which is each voter.
void count_differences(const Word* __restrict tile, const Word* __restrict signs, Index steps,
                       std::uint32_t* __restrict counts) {
  Word ones[kTileWords] = {};
  Word twos[kTileWords] = {};
  Word fours[kTileWords] = {};
  Word eights[kTileWords] = {};
  Word sixteens[kTileWords] = {};
  for (Index step = 0; step < steps; ++step) {
    for (Index w = 0; w < kTileWords; ++w) {
      const auto two_lines = [&](Index l) {
        return carry_save(ones[w], tile[l * kTileWords + w] ^ signs[l],
                          tile[(l + 1) * kTileWords + w] ^ signs[l + 1]);
      };
      const auto four_lines = [&](Index l) {
        const Word first = two_lines(l);
        return carry_save(twos[w], first, two_lines(l + 2));
      };
      const auto eight_lines = [&](Index l) {
        const Word first = four_lines(l);
        return carry_save(fours[w], first, four_lines(l + 4));
      };
      const Word first = eight_lines(0);
      sixteens[w] += count_each_byte(carry_save(eights[w], first, eight_lines(8)));
    }
    tile += kLinesPerStep * kTileWords;
    signs += kLinesPerStep;
  }
  for (Index w = 0; w < kTileWords; ++w) {
    ones[w] = count_each_byte(ones[w]) + 2 * count_each_byte(twos[w]) +
              4 * count_each_byte(fours[w]) + 8 * count_each_byte(eights[w]);
  }
  const auto* low = reinterpret_cast<const std::uint8_t*>(ones);
  const auto* high = reinterpret_cast<const std::uint8_t*>(sixteens);
  for (Index j = 0; j < kTileVoters; ++j) counts[j] += low[j] + 16 * high[j];
}

}  // namespace

const Agreement agreement = {{weigh<std::int8_t>, pack<std::int8_t>},
                             {weigh<std::int32_t>, pack<std::int32_t>},
                             count_differences};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
