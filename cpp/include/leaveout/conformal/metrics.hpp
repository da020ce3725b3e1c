// Summaries of intervals, given as rows of (lower, upper). Ends may be infinite.
#pragma once

#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// The share of labels inside their interval, ends included.
double coverage(VectorView y, MatrixView intervals);

double mean_width(MatrixView intervals);

// The mean of the width plus 2/(1 − c) times the distance by which the label is missed.
double interval_score(VectorView y, MatrixView intervals, double confidence_level = 0.9);

struct CoverageSummary {
  Index n_rows = 0;
  // The labels below their interval, and above it.
  Index n_below = 0;
  Index n_above = 0;
  double coverage = 0;
  // The exact 95% interval of Clopper and Pearson, for independent rows.
  double coverage_low = 0;
  double coverage_high = 1;
  double mean_width = 0;
  // The standard error of the mean width. It is NaN for one row, or if a width is infinite.
  double width_error = 0;
  double interval_score = 0;
};

CoverageSummary summarize_coverage(VectorView y, MatrixView intervals,
                                   double confidence_level = 0.9);
// One for each group. Groups are numbered from 0, without gaps.
std::vector<CoverageSummary> summarize_coverage(VectorView y, MatrixView intervals,
                                                double confidence_level,
                                                std::span<const Index> groups);

// Numbers the rows by their value, in at most `n_bands` groups of about equal size.
std::vector<Index> band_rows(VectorView values, Index n_bands = 4);

}  // namespace leaveout::conformal
