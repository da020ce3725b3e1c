// Rows that are equal in every column are twins. The local model keeps one row for each set of
// them, so that a row's neighbours are never all the same point.
#pragma once

#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// Moves the first row of each set to the top of `rows`, in order, and returns each row's set.
std::vector<Index> merge_twins(View<double> rows);

// What is known of the labels of one set.
struct TwinLabels {
  double count = 0;
  double mean = 0;
  // The sum of squares about the mean.
  double scatter = 0;

  void add(double label);
  // The count must be above 1.
  TwinLabels without(double label) const;
};

}  // namespace leaveout::conformal
