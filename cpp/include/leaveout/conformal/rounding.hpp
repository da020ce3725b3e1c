// A model may round its answer for a row differently from one batch to the next, so that equal rows
// no longer tie. Interval ends and p-values make up for that by the one rule below.
#pragma once

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// The guarantee assumes that an answer moves by at most this many rounding errors.
inline constexpr double kBatchRoundingErrors = 32;

// 32·epsilon·max(|value|, typical_size). `epsilon` is that of the model's floating-point type, or 0
// for whole numbers. An answer near 0 is a difference of larger terms, hence the typical size.
double rounding_allowance(double value, double epsilon, double typical_size);

// The median size of the finite values, or 0 if there are none.
double typical_size(VectorView values);

// Moves each end outward by the allowance of its row's prediction.
Matrix allow_for_rounding(MatrixView intervals, VectorView predictions, double epsilon,
                          double typical_size);

}  // namespace leaveout::conformal
