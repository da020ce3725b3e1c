// Matrix products computed one tile of the output at a time. A tile is a few rows by a few Packs,
// small enough that its sums stay in registers for the whole inner loop, so each value that is
// loaded serves several multiplications. A strip is the tiles side by side that cover the same
// output rows.
#include "kernels/tiles.hpp"

#include "kernels/pack.hpp"
#include "kernels/panels.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr Index kTileRows = 4;

// Rows of the left factor, which may lie anywhere.
struct Left {
  const double* rows[kTileRows];
  double at(int i, Index k) const { return rows[i][k]; }
};

// Neighbouring columns of a matrix, as the rows of the left factor.
struct Columns {
  const double* first;
  Index width;
  double at(int i, Index k) const { return first[k * width + i]; }
};

// The product is added to c if Sign is 1, subtracted if it is −1, and replaces c if it is 0.
template <int Rows, int Packs, int Sign>
EIGEN_ALWAYS_INLINE void tile(const auto& a, Index depth, const double* b, Index width, double* c) {
  Pack sums[Rows][Packs];
  for (auto& row : sums) {
    for (Pack& sum : row) sum.setZero();
  }
  for (Index k = 0; k < depth; ++k) {
    Pack right[Packs];
    for (int p = 0; p < Packs; ++p) right[p] = load(b + k * width + p * kLanes);
    for (int i = 0; i < Rows; ++i) {
      const double left = a.at(i, k);
      for (int p = 0; p < Packs; ++p) sums[i][p] += left * right[p];
    }
  }
  for (int i = 0; i < Rows; ++i) {
    for (int p = 0; p < Packs; ++p) {
      double* target = c + i * width + p * kLanes;
      if constexpr (Sign > 0) sums[i][p] += load(target);
      if constexpr (Sign < 0) sums[i][p] = load(target) - sums[i][p];
      store(target, sums[i][p]);
    }
  }
}

// The first `cols` columns of a strip of output rows.
template <int Rows, int Sign>
void strip(const auto& a, Index depth, const double* b, Index width, Index cols, double* c) {
  Index j = 0;
  if constexpr (Rows == 1) {
    // One row needs more packs to hide the latency of its sums.
    constexpr int kPacks = kLanes == 8 ? 4 : 8;
    for (; j + kPacks * kLanes <= cols; j += kPacks * kLanes) {
      tile<1, kPacks, Sign>(a, depth, b + j, width, c + j);
    }
  }
  // Four packs left are better served as two and two than as three and one.
  for (; j + 3 * kLanes <= cols && cols - j != 4 * kLanes; j += 3 * kLanes) {
    tile<Rows, 3, Sign>(a, depth, b + j, width, c + j);
  }
  for (; j + 2 * kLanes <= cols; j += 2 * kLanes)
    tile<Rows, 2, Sign>(a, depth, b + j, width, c + j);
  if (j < cols) tile<Rows, 1, Sign>(a, depth, b + j, width, c + j);
}

// Fetches in step with the work on a triangle, whose whole area counts as size².
class Fetcher {
 public:
  Fetcher(Ahead ahead, Index size)
      : ahead_(ahead), per_area_(static_cast<double>(ahead.count) / (size * size)) {}

  EIGEN_ALWAYS_INLINE void fetch_share([[maybe_unused]] Index area) {
#ifdef __GNUC__
    constexpr Index kLine = 8;
    const auto end = static_cast<Index>(per_area_ * static_cast<double>(area));
    for (; done_ < end; done_ += kLine) __builtin_prefetch(ahead_.first + done_, 0, 2);
#endif
  }

 private:
  Ahead ahead_;
  double per_area_;
  Index done_ = 0;
};

void add_gram(const double* block, Index rows, Index cols, Index width, double* sum, Ahead ahead) {
  Fetcher fetcher(ahead, (cols + kTileRows - 1) / kTileRows * kTileRows);
  for (Index i = 0; i < cols; i += kTileRows) {
    fetcher.fetch_share((i + kTileRows) * (i + kTileRows));
    const Index used = (i + kTileRows + kLanes - 1) / kLanes * kLanes;
    strip<kTileRows, 1>(Columns{block + i, width}, rows, block, width, used, sum + i * width);
  }
}

template <class RowAt>
void product_of_rows(const RowAt& row, Index rows, Index depth, bool lower, const double* b,
                     Index width, double* c) {
  Index i = 0;
  for (; i + kTileRows <= rows; i += kTileRows) {
    const Index used = lower && i + kTileRows < depth ? i + kTileRows : depth;
    const Left left = {{row(i), row(i + 1), row(i + 2), row(i + 3)}};
    strip<kTileRows, 0>(left, used, b, width, width, c + i * width);
  }
  c += i * width;
  if (rows - i == 3) strip<3, 0>(Left{{row(i), row(i + 1), row(i + 2)}}, depth, b, width, width, c);
  if (rows - i == 2) strip<2, 0>(Left{{row(i), row(i + 1)}}, depth, b, width, width, c);
  if (rows - i == 1) strip<1, 0>(Left{{row(i)}}, depth, b, width, width, c);
}

void product(const double* a, Index a_stride, Index rows, Index depth, bool lower, const double* b,
             Index width, double* c) {
  product_of_rows([=](Index i) { return a + i * a_stride; }, rows, depth, lower, b, width, c);
}

// `Rows` rows of a·panel. A panel is a whole number of four Packs, or of two in single precision.
// With `Lower`, the rows end on the diagonal, so that the last has `depth` values.
template <int Rows, bool Lower, class T>
EIGEN_ALWAYS_INLINE void panel_strip(const T* a, Index a_stride, Index depth, const T* panel,
                                     T* out) {
  constexpr Index kStep = kLanesOf<T>;
  constexpr int kPacks = kPanel / kStep < 4 ? kPanel / kStep : 4;
  for (Index j = 0; j < kPanel; j += kPacks * kStep) {
    PackOf<T> sums[Rows][kPacks];
    for (auto& row : sums) {
      for (PackOf<T>& sum : row) sum.setZero();
    }
    const auto add_column = [&](Index k, int top) {
      T left[Rows];
      for (int i = top; i < Rows; ++i) left[i] = a[i * a_stride + k];
      for (int p = 0; p < kPacks; ++p) {
        const PackOf<T> right = load(panel + k * kPanel + j + p * kStep);
        for (int i = top; i < Rows; ++i) sums[i][p] += left[i] * right;
      }
    };
    const Index shared = Lower ? depth - Rows + 1 : depth;
    for (Index k = 0; k < shared; ++k) add_column(k, 0);
    for (int top = 1; top < (Lower ? Rows : 0); ++top) add_column(shared + top - 1, top);
    for (int i = 0; i < Rows; ++i) {
      for (int p = 0; p < kPacks; ++p) store(out + i * kPanel + j + p * kStep, sums[i][p]);
    }
  }
}

// The first `end` rows, from the last up, so that a triangle may overwrite what no later strip
// reads. The odd rows are left for the top, where it is narrow.
template <int Rows, bool Lower, class T>
EIGEN_ALWAYS_INLINE void panel_product(const T* a, Index end, Index depth, const T* panel, T* out,
                                       Fetcher fetcher) {
  for (; end >= Rows; end -= Rows) {
    const Index i = end - Rows;
    if constexpr (Lower) fetcher.fetch_share(depth * depth - i * i);
    panel_strip<Rows, Lower>(a + i * depth, depth, Lower ? end : depth, panel, out + i * kPanel);
  }
  if constexpr (Rows > 1) panel_product<(Rows + 1) / 2, Lower>(a, end, depth, panel, out, fetcher);
}

// Eight lanes come with twice the registers.
constexpr int kPanelRows = kLanes == 8 ? 4 : 3;

void whiten(const double* a, Index size, double* panel, Ahead ahead) {
  panel_product<kPanelRows, true>(a, size, size, panel, panel, {ahead, size});
}

void picked_product(const double* const* picks, Index rows, Index depth, const double* b,
                    Index width, double* c) {
  product_of_rows([=](Index i) { return picks[i]; }, rows, depth, false, b, width, c);
}

void rounded_product(const float* a, Index rows, Index depth, const float* panel, float* out) {
  panel_product<kPanelRows, false>(a, rows, depth, panel, out, {{}, 1});
}

// Ends a forward substitution for row `row` of a strip: takes off the strip's earlier rows, each
// times its entry of `column`, and scales the rest. `rows` and `column` start at the strip's top.
void finish_row(double* rows, Index row, const double* column, Index width, Index cols,
                double scale) {
  double factors[kTileRows];
  for (Index k = 0; k < row; ++k) factors[k] = column[k * width];
  for (Index j = 0; j < cols; j += kLanes) {
    Pack value = load(rows + row * width + j);
    for (Index k = 0; k < row; ++k) value -= factors[k] * load(rows + k * width + j);
    store(rows + row * width + j, scale * value);
  }
}

bool factor(double* a, Index size, Index width) {
  for (Index i = 0; i < size; i += kTileRows) {
    const Index left = i / kLanes * kLanes;
    double* rows = a + i * width;
    strip<kTileRows, -1>(Columns{a + i, width}, i, a + left, width, width - left, rows + left);
    for (Index row = 0; row < kTileRows; ++row) {
      const double* column = rows + i + row;
      double pivot = column[row * width];
      for (Index k = 0; k < row; ++k) pivot -= column[k * width] * column[k * width];
      if (!(pivot > 0 && pivot < 1e308)) return false;
      finish_row(rows + left, row, column, width, width - left, 1 / Eigen::numext::sqrt(pivot));
    }
  }
  return true;
}

// Solves for W = L⁻¹ by rows, and then forms WᵀW. Both skip the zeros above the diagonal of W.
void invert_factor(double* a, Index size, double* scratch) {
  constexpr Index kSpan = 3 * kLanes * (kLanes < kTileRows ? 2 : 1);
  for (Index k = 0; k < size * size; ++k) scratch[k] = 0;
  for (Index i = 0; i < size; i += kTileRows) {
    const Index cols = (i + kTileRows + kLanes - 1) / kLanes * kLanes;
    double* rows = scratch + i * size;
    for (Index j = 0; j < i; j += kSpan) {
      strip<kTileRows, -1>(Columns{a + j * size + i, size}, i - j, scratch + j * size + j, size,
                           cols - j < kSpan ? cols - j : kSpan, rows + j);
    }
    for (Index row = 0; row < kTileRows; ++row) {
      const double* column = a + i * size + i + row;
      rows[row * size + i + row] = 1;
      finish_row(rows, row, column, size, cols, 1 / column[row * size]);
    }
  }
  for (Index i = 0; i < size; i += kTileRows) {
    for (Index j = i / kLanes * kLanes; j < size; j += kSpan) {
      const double* rest = scratch + j * size;
      strip<kTileRows, 0>(Columns{rest + i, size}, size - j, rest + j, size,
                          size - j < kSpan ? size - j : kSpan, a + i * size + j);
    }
  }
}

}  // namespace

const Tiles tiles = {kLanes < kTileRows ? kTileRows : kLanes,
                     add_gram,
                     product,
                     whiten,
                     picked_product,
                     rounded_product,
                     factor,
                     invert_factor};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
