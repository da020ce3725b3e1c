// Tells the bulk of some rows from a few that lie far outside it.
//
// A column's unit is a high quantile, about the 98%, of its distances from its median. Distances of
// 0 are left out, so a column that is nearly always the same is measured by its other values. A
// row's distance is the largest of its cells', in those units. The furthest rows, at most one and
// 2% more, are outside the bulk if they are over `margin` times as far as all others. A long tail
// seldom has such a gap, however many columns have one.
#pragma once

#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::core {

inline constexpr double kBulkMargin = 6;

struct Bulk {
  // For each column: its median, and `margin` times as far from it as the bulk extends. The reach
  // is infinite for a column with too few values off its median to tell.
  Vector centers;
  Vector reach;
  // The rows in the bulk and the others, each in increasing order.
  std::vector<Index> inside;
  std::vector<Index> outside;
};

// Ignores NaN. The order of the rows does not matter.
Bulk find_bulk(MatrixView x, double margin = kBulkMargin);

}  // namespace leaveout::core
