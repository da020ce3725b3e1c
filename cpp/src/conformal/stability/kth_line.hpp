// The k-th smallest of n rising lines, at each of m points.
//
// The score of training row i, raised by its stability bound, is score_i + slope_i·factor, where
// the factor belongs to the test row. A test row's radius is the k-th smallest of these values.
#pragma once

#include <span>

#include "leaveout/execution.hpp"

namespace leaveout::conformal {

// The line of `count` identical training rows. Both numbers are finite and at least 0.
struct Line {
  double score;
  double slope;
  Index count;

  double at(double factor) const { return score + slope * factor; }
};

// One test row, with a finite factor.
struct LineQuery {
  double factor;
  double radius;
  // The row's place in its StabilityBound.
  Index position;
};

// Fills in each radius; k counts from 1. There must be a query, and at least k lines. Both spans
// are reordered, and `lines` is overwritten.
void find_radii(std::span<Line> lines, Index k, std::span<LineQuery> queries,
                const Execution& execution);

}  // namespace leaveout::conformal
