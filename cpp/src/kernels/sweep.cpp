// A band is a few rows of W. Their part of Wᵀ·z needs their own elements of z, so each band is read
// twice, the second time from the cache. That second reading shares a loop with the first reading
// of the next band, which keeps memory busy throughout.
#include "kernels/sweep.hpp"

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr Index kBand = 4;

// Finds z for the band `fresh`, and adds the band `done` times `factors` to `back`.
void pass(const double* fresh, const double* done, const double* factors, Index stride, Index cols,
          const double* x, double* z, double* back) {
  Pack sums[kBand];
  Pack weights[kBand];
  for (Index i = 0; i < kBand; ++i) {
    sums[i].setZero();
    weights[i].setConstant(factors[i]);
  }
  for (Index j = 0; j < cols; j += kLanes) {
    const Pack values = load(x + j);
    Pack total = load(back + j);
    for (Index i = 0; i < kBand; ++i) {
      sums[i] += load(fresh + i * stride + j) * values;
      total += load(done + i * stride + j) * weights[i];
    }
    store(back + j, total);
  }
  for (Index i = 0; i < kBand; ++i) z[i] = sums[i].sum();
}

void there_and_back(const double* lower, Index size, Index begin, Index end, const double* x,
                    double* z, double* back) {
  for (Index j = 0; j < size; ++j) back[j] = 0;
  const double none[kBand] = {};
  Index first = begin;
  for (; first + kBand <= end / kLanes * kLanes; first += kBand) {
    const Index cols = (first + kBand + kLanes - 1) / kLanes * kLanes;
    const Index done = first > begin ? first - kBand : begin;
    pass(lower + first * size, lower + done * size, first > begin ? z + done : none, size, cols, x,
         z + first, back);
  }
  // The last rows fill no band, and the band before them has yet to go back.
  for (Index i = first > begin ? first - kBand : begin; i < end; ++i) {
    const double* row = lower + i * size;
    if (i >= first) {
      double sum = 0;
      for (Index j = 0; j <= i; ++j) sum += row[j] * x[j];
      z[i] = sum;
    }
    const double factor = z[i];
    for (Index j = 0; j <= i; ++j) back[j] += factor * row[j];
  }
}

}  // namespace

const Sweep sweep = {there_and_back};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
