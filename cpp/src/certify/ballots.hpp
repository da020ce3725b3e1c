// Everything that reads the table of votes. Label is std::int8_t or std::int32_t.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/agreement.hpp"
#include "leaveout/execution.hpp"

namespace leaveout::certify {

template <class Label>
struct Ballots {
  View<const Label> votes;
  std::span<const Label> labels;

  static const kernels::AgreementLoops<Label>& loops() {
    if constexpr (sizeof(Label) == 1) {
      return kernels::agreement().narrow;
    } else {
      return kernels::agreement().wide;
    }
  }
};

struct Tally {
  // The weight on each row's label.
  Vector support;
  // 1 where another label has as much and 0 elsewhere, and the mean of that.
  Vector errors;
  double error = 0;
  Index distinct_voters = 0;
  // Of the weights, with identical columns merged.
  double entropy = 0;
};

// `weights` sum to 1.
template <class Label>
Tally tally(const Ballots<Label>& ballots, VectorView weights, const Execution& execution);

// The Rademacher complexity is averaged over this many draws of random signs. Rows are packed into
// bits a chunk at a time; see packed_sums.cpp.
inline constexpr Index kSignDraws = 200;
inline constexpr Index kChunkRows = 8 * kernels::kTileLines;

// The signs of a chunk's rows: bit r of byte (draw·kTileLines + l) belongs to row 8l + r.
void draw_signs(std::uint64_t seed, Index chunk, std::span<std::uint8_t> signs);

// The mean over kSignDraws draws of signs σ of max_h |Σ σᵢ·vᵢₕ|/count, where vᵢₕ = ±1 says whether
// voter h is right on row i·step, for i < count.
template <class Label>
double rademacher_complexity(const Ballots<Label>& ballots, Index step, Index count,
                             std::uint64_t seed, const Execution& execution);

}  // namespace leaveout::certify
