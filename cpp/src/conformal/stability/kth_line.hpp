// The k-th smallest of n rising lines, at each of m points.
//
// The score of training row i, raised by its stability bound, is score_i + slope_i·factor, where
// the factor belongs to the test row. A test row's radius is the k-th smallest of these values.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "leaveout/execution.hpp"

namespace leaveout::conformal {

// The line of `count` identical training rows. Both numbers are finite, and the slope is at least
// 0.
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

// The factors lie in [first, last], and their radii in [low, high].
struct Bracket {
  double first;
  double last;
  double low;
  double high;
};

// The lines that can give the radius somewhere in a bracket, and its rank among them.
struct LineBand {
  std::vector<Line> lines;
  Index k = 0;
  Bracket range{};

  Index bytes() const { return static_cast<Index>(lines.capacity() * sizeof(Line)); }
};

// The least and the greatest. There must be a query.
std::pair<double, double> range_of_factors(std::span<const LineQuery> queries);

// Overwrites `lines`. If there are fewer than k, the band's radii are infinite.
LineBand band_between(std::span<Line> lines, Index k, double first, double last);
// Fills in each radius, for factors in the band's range. The queries are reordered.
void find_radii(const LineBand& band, std::span<LineQuery> queries, const Execution& execution);

// Fills in each radius; k counts from 1. There must be a query, and at least k lines. Both spans
// are reordered, and `lines` is overwritten.
void find_radii(std::span<Line> lines, Index k, std::span<LineQuery> queries,
                const Execution& execution);

}  // namespace leaveout::conformal
