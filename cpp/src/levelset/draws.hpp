// Draws of θ that all rows share, and the estimates that come from them.
#pragma once

#include <vector>

#include "levelset/weighing.hpp"

namespace leaveout::levelset {

// Draw s comes from chain s % kChains.
struct Draws {
  // Round after round, each d × kChains.
  Matrix thetas;
  Vector excesses;
  Vector weights;
};

Draws draw_shared(const Ball& ball, const Chains& warm, Index count, std::uint64_t seed,
                  const Execution& execution);

// How many rows `estimate_rows` should get at once.
inline constexpr Index kRowsAtOnce = 8;

// A row to leave out: its label as ±1, and min L₋ᵢ − min L.
struct LeftOut {
  double sign;
  double drop;
};

// `rows` are not negated. With `left_out` empty, they are new rows.
std::vector<Estimate> estimate_rows(const Draws& draws, const Grid& grid, MatrixView rows,
                                    std::span<const LeftOut> left_out);

// From chains that never see the row, run until they have `enough` effective draws or `most_draws`.
Estimate estimate_afresh(const Ball& ball, Chains chains, const Grid& grid, Index row,
                         LeftOut left_out, double enough, Index most_draws,
                         const Execution& execution);

}  // namespace leaveout::levelset
