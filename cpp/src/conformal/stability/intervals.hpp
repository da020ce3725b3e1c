// The steps that stable_intervals and its prepared form share. intervals.cpp explains them.
#pragma once

#include <algorithm>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/stability/kth_line.hpp"
#include "leaveout/conformal/stable.hpp"

namespace leaveout::conformal {

// The line of one training row, whose training factor is given.
inline Line line_of(VectorView residuals, VectorView noise_scales, Index row, double train,
                    Side side) {
  Line line{toward(side, residuals[row]), train, 1};
  if (!noise_scales.empty()) {
    line.score /= noise_scales[row];
    line.slope /= noise_scales[row];
  }
  // A negative score cancels against the bound, so a slack on their sum would not do.
  line.score = std::max(line.score, line.score * (1 - 2 * kTieSlack));
  return line;
}

// Fills `lines` with those of the scored rows that are finite.
void gather_lines(VectorView residuals, VectorView noise_scales, VectorView train,
                  std::span<const Index> scored, Side side, std::vector<Line>& lines,
                  std::span<const Index> copies = {});

double least_scale(VectorView noise_scales, std::span<const Index> scored);

// The block's rows that have a finite factor, by their stratum.
std::map<Index, std::vector<LineQuery>> queries_by_stratum(const StabilityBound& block,
                                                           Strata test_strata);

// Turns the radii of solved queries into their intervals at one of the request's levels.
void write_intervals(const StabilityBound& block, std::span<const LineQuery> queries,
                     VectorView predictions, double least_training_scale,
                     const IntervalRequest& request, Index level, Matrix& intervals);

// A quick proof that no interval at this position among the levels is over twice as wide as the
// signed scores alone would make it. False if there is none.
bool are_tight(MatrixView intervals, Index level, double confidence_level, VectorView scores);

}  // namespace leaveout::conformal
