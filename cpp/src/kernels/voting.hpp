// The hot loops of subsample voting. Every `width` is a multiple of Tiles::padding, and is also the
// row stride of its matrices. Nothing aliases.
#pragma once

#include <cstdint>

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

inline constexpr Index kEndMarks = 16;

// A regression's data, with a centre and a factor for each feature and then for y.
struct Regression {
  const double* x;
  Index n_rows;
  Index stride;
  Index features;
  const double* y;
  const double* centres;
  const double* factors;
};

// `count` entries of a list of rows, from `first` on. A null list stands for all rows in order.
// Later entries are fetched ahead.
struct RowRun {
  const Index* list;
  Index n_listed;
  Index first;
  Index count;
};

struct Voting {
  // z (count × width) gets [(x − centre)·factor, (y − centre)·factor, 1]; later columns are left
  // alone. Returns false if a value of x may not be finite.
  bool (*standardise)(const Regression& data, const RowRun& run, Index width, double* z);
  // picked (count × width) = the given rows of block.
  void (*gather)(const double* block, Index width, const std::uint16_t* rows, Index count,
                 double* picked);
  // The lower triangle of each of the sums (width × width) += the Gram matrix of the given rows of
  // block. It gives what Tiles::add_gram does on those rows, and is faster for a small width.
  void (*add_picked_gram)(const double* block, Index cols, Index width, const std::uint16_t* rows,
                          Index count, double* const* sums, Index n_sums);
  // The lower triangle of sum (width × width) += part. Some elements above the diagonal change too.
  void (*add_lower)(const double* part, Index width, double* sum);
  // In place, r² or |r| with infinity for NaN, and then as subtract_row_minima.
  void (*residuals_to_excess_losses)(double* tile, Index rows, Index width, bool squared);
  // tile (rows × width) = sign·lossesᵀ, for losses (candidates × rows), padded with copies of the
  // last candidate. Returns whether any loss is NaN.
  bool (*transpose_losses)(const double* losses, Index stride, Index candidates, Index rows,
                           double sign, Index width, double* tile);
  // In place, for values without NaN, where ∞ − ∞ = 0.
  void (*subtract_row_minima)(double* tile, Index rows, Index width);
  // total (width) += row positions[i] − first of tile, for each i in order while positions[i] is
  // below `end`. Returns how many that were. The list must close with kEndMarks larger values.
  Index (*add_rows)(const double* tile, Index width, const std::uint32_t* positions, Index first,
                    Index end, double* total);
  // dots[i] = row i of a (rows × width) · row i of b. With b_stride 0, b is one row for all.
  void (*row_dots)(const double* a, Index rows, Index width, const double* b, Index b_stride,
                   double* dots);
};

LEAVEOUT_KERNELS(Voting, voting)

}  // namespace leaveout::kernels
