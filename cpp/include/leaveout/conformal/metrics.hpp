// Summaries of intervals, given as rows of (lower, upper). Ends may be infinite.
#pragma once

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// The share of labels inside their interval, ends included.
double coverage(VectorView y, MatrixView intervals);

double mean_width(MatrixView intervals);

// The mean of the width plus 2/(1 − c) times the distance by which the label is missed.
double interval_score(VectorView y, MatrixView intervals, double confidence_level = 0.9);

}  // namespace leaveout::conformal
