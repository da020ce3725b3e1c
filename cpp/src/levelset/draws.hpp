// Draws of θ that all rows share, and the estimates that come from them.
//
// A level set's prediction is a mean under the uniform measure on that set. The chains draw θ with
// density ∝ exp(−β·L), so weighting each draw by exp(β·L) makes them stand for uniform ones.
// Whether a draw lies in a row's level set follows from its total loss less its loss on that row.
// One set of draws therefore serves every row and every tolerance.
#pragma once

#include <vector>

#include "levelset/weighing.hpp"

namespace leaveout::levelset {

// Draw s comes from chain s % kChains.
struct Draws {
  // Round after round, each d × kChains.
  Matrix thetas;
  // For each draw: L − min L, and exp(β·L) up to a common factor.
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

// `rows` are not negated by their labels. If `left_out` is empty they are new rows; otherwise its
// element r describes row r.
std::vector<Estimate> estimate_rows(const Draws& draws, const Grid& grid, MatrixView rows,
                                    std::span<const LeftOut> left_out);

// For a row that the shared draws cover badly. `chains` sample the loss without that row, and run
// until they have `enough` effective draws, or `most_draws` in all.
Estimate estimate_afresh(const Ball& ball, Chains chains, const Grid& grid, Index row,
                         LeftOut left_out, double enough, Index most_draws,
                         const Execution& execution);

}  // namespace leaveout::levelset
