// Loops over a table of votes: the weight behind a label, and disagreements between packed bits.
#pragma once

#include <cstdint>

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

// The layout of packed votes. A byte holds one voter's bits for 8 rows, so that packing needs no
// transposition. A line is one such byte for each of kTileVoters voters, and a tile is kTileLines
// lines. count_differences takes kLinesPerStep lines at a time.
inline constexpr Index kTileVoters = 128;
inline constexpr Index kTileWords = kTileVoters / 8;
inline constexpr Index kLinesPerStep = 16;
inline constexpr Index kTileLines = 8 * kLinesPerStep;

template <class Label>
struct AgreementLoops {
  // Σ weights[j] over the j < size with votes[j] = label.
  double (*weigh)(const Label* votes, Label label, const double* weights, Index size);
  // Sets bit r of bytes[j] to whether votes[r·stride + j] = labels[r], for r < rows <= 8 and
  // j < size, and clears its other bits. No aliasing.
  void (*pack)(const Label* votes, Index stride, const Label* labels, Index rows, Index size,
               std::uint8_t* bytes);
};

struct Agreement {
  AgreementLoops<std::int8_t> narrow;
  AgreementLoops<std::int32_t> wide;
  // counts[j] += Σ popcount(byte j of line l XOR signs[l]), over steps·kLinesPerStep <= kTileLines
  // lines. Each word of `signs` is one byte repeated.
  void (*count_differences)(const std::uint64_t* tile, const std::uint64_t* signs, Index steps,
                            std::uint32_t* counts);
};

LEAVEOUT_KERNELS(Agreement, agreement)

}  // namespace leaveout::kernels
