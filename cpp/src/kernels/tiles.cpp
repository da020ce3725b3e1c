#include "kernels/tiles.hpp"

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr Index kTileRows = 4;

// The left factor: element (i, k) is data[i * row_step + k * depth_step].
struct Left {
  const double* data;
  Index row_step;
  Index depth_step;
};

template <int Rows, int Packs, bool Add>
EIGEN_ALWAYS_INLINE void tile(Left a, Index depth, const double* b, Index width, double* c) {
  Pack sums[Rows][Packs];
  for (auto& row : sums) {
    for (Pack& sum : row) sum.setZero();
  }
  for (Index k = 0; k < depth; ++k) {
    Pack right[Packs];
    for (int p = 0; p < Packs; ++p) right[p] = load(b + k * width + p * kLanes);
    for (int i = 0; i < Rows; ++i) {
      const double left = a.data[i * a.row_step + k * a.depth_step];
      for (int p = 0; p < Packs; ++p) sums[i][p] += left * right[p];
    }
  }
  for (int i = 0; i < Rows; ++i) {
    for (int p = 0; p < Packs; ++p) {
      double* target = c + i * width + p * kLanes;
      if constexpr (Add) sums[i][p] += load(target);
      store(target, sums[i][p]);
    }
  }
}

// The first `cols` columns of a strip of output rows.
template <int Rows, bool Add>
void strip(Left a, Index depth, const double* b, Index width, Index cols, double* c) {
  Index j = 0;
  // Four packs left are better served as two and two than as three and one.
  for (; j + 3 * kLanes <= cols && cols - j != 4 * kLanes; j += 3 * kLanes) {
    tile<Rows, 3, Add>(a, depth, b + j, width, c + j);
  }
  for (; j + 2 * kLanes <= cols; j += 2 * kLanes) tile<Rows, 2, Add>(a, depth, b + j, width, c + j);
  if (j < cols) tile<Rows, 1, Add>(a, depth, b + j, width, c + j);
}

void add_gram(const double* block, Index rows, Index width, double* sum) {
  for (Index i = 0; i < width; i += kTileRows) {
    const Index cols = (i + kTileRows + kLanes - 1) / kLanes * kLanes;
    strip<kTileRows, true>({block + i, 1, width}, rows, block, width, cols, sum + i * width);
  }
}

void product(const double* a, Index a_stride, Index rows, Index depth, bool lower, const double* b,
             Index width, double* c) {
  Index i = 0;
  for (; i + kTileRows <= rows; i += kTileRows) {
    const Index used = lower && i + kTileRows < depth ? i + kTileRows : depth;
    strip<kTileRows, false>({a + i * a_stride, a_stride, 1}, used, b, width, width, c + i * width);
  }
  for (; i < rows; ++i) {
    strip<1, false>({a + i * a_stride, a_stride, 1}, depth, b, width, width, c + i * width);
  }
}

}  // namespace

const Tiles tiles = {kLanes < kTileRows ? kTileRows : kLanes, add_gram, product};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
