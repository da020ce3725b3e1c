// Passes over data rows as they lie in memory. They do little with each value, so each takes many
// rows at once and fetches ahead. Outputs never alias inputs.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

// Element (i, k) is first[i * stride + k].
struct RowBlock {
  const double* first;
  Index count;
  Index cols;
  Index stride;
  // How many more rows lie after these in the same array, and may be fetched ahead.
  Index following = 0;
};

struct Rows {
  // Each row of out = (x − center)/scale − offset, or x − offset if `scale` is null. Returns
  // whether all of it is finite.
  bool (*standardize)(const RowBlock& x, const double* center, const double* scale,
                      const double* offset, double* out, Index out_stride);
  // Whether any |x − center| may be above its column's reach. NaN can give either answer.
  bool (*may_exceed)(const RowBlock& x, const double* center, const double* reach);
  // out[i] = row i · weights.
  void (*dots)(const RowBlock& x, const double* weights, double* out);
  // sum += Σ factors[i] · row i.
  void (*add_scaled)(const RowBlock& x, const double* factors, double* sum);
  void (*copy)(const RowBlock& x, double* out, Index out_stride);
  // Row i of out = factors[i] · row picks[i]. Null factors are 1.
  void (*pick_scaled)(const RowBlock& x, const Index* picks, const double* factors, Index count,
                      double* out, Index out_stride);
};

LEAVEOUT_KERNELS(Rows, rows)

}  // namespace leaveout::kernels
