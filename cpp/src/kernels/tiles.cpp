// Matrix products computed one tile of the output at a time. A tile is a few rows by a few Packs,
// small enough that its sums stay in registers for the whole inner loop, so each value that is
// loaded serves several multiplications. A strip is the tiles side by side that cover the same
// output rows.
#include "kernels/tiles.hpp"

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr Index kTileRows = 4;

// Rows of the left factor: element (i, k) is rows[i][k * depth_step].
struct Left {
  const double* rows[kTileRows];
  Index depth_step;
};

template <int Rows, int Packs, bool Add>
EIGEN_ALWAYS_INLINE void tile(const Left& a, Index depth, const double* b, Index width, double* c) {
  Pack sums[Rows][Packs];
  for (auto& row : sums) {
    for (Pack& sum : row) sum.setZero();
  }
  for (Index k = 0; k < depth; ++k) {
    Pack right[Packs];
    for (int p = 0; p < Packs; ++p) right[p] = load(b + k * width + p * kLanes);
    for (int i = 0; i < Rows; ++i) {
      const double left = a.rows[i][k * a.depth_step];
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
void strip(const Left& a, Index depth, const double* b, Index width, Index cols, double* c) {
  Index j = 0;
  if constexpr (Rows == 1) {
    // One row needs more packs to hide the latency of its sums.
    constexpr int kPacks = kLanes == 8 ? 4 : 8;
    for (; j + kPacks * kLanes <= cols; j += kPacks * kLanes) {
      tile<1, kPacks, Add>(a, depth, b + j, width, c + j);
    }
  }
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
    const Left columns = {{block + i, block + i + 1, block + i + 2, block + i + 3}, width};
    strip<kTileRows, true>(columns, rows, block, width, cols, sum + i * width);
  }
}

template <class RowAt>
void product_of_rows(const RowAt& row, Index rows, Index depth, bool lower, const double* b,
                     Index width, double* c) {
  Index i = 0;
  for (; i + kTileRows <= rows; i += kTileRows) {
    const Index used = lower && i + kTileRows < depth ? i + kTileRows : depth;
    const Left left = {{row(i), row(i + 1), row(i + 2), row(i + 3)}, 1};
    strip<kTileRows, false>(left, used, b, width, width, c + i * width);
  }
  for (; i < rows; ++i) strip<1, false>({{row(i)}, 1}, depth, b, width, width, c + i * width);
}

void product(const double* a, Index a_stride, Index rows, Index depth, bool lower, const double* b,
             Index width, double* c) {
  product_of_rows([=](Index i) { return a + i * a_stride; }, rows, depth, lower, b, width, c);
}

void picked_product(const double* const* picks, Index rows, Index depth, const double* b,
                    Index width, double* c) {
  product_of_rows([=](Index i) { return picks[i]; }, rows, depth, false, b, width, c);
}

}  // namespace

const Tiles tiles = {kLanes < kTileRows ? kTileRows : kLanes, add_gram, product, picked_product};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
