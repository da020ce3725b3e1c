// The Cholesky factor, and the solves and inverses that use it.
//
// The factoring goes down the diagonal a block at a time. It factors the diagonal block, solves for
// the rows below it, and subtracts their products from the rest of the matrix. Eigen could do the
// whole, but not on our threads, and not so that it can be cancelled.
#include <algorithm>
#include <cmath>

#include "core/linalg.hpp"
#include "kernels/dense.hpp"

namespace leaveout::core {
namespace {

constexpr Index kBlock = 96;

bool factor_small(View<double> a) {
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double rest = a(i, j) - dot(a.row(i).first(j), a.row(j).first(j));
      if (j == i && !(rest > 0 && std::isfinite(rest))) return false;
      a(i, j) = j == i ? std::sqrt(rest) : rest / a(j, j);
    }
  }
  return true;
}

void solve(bool transposed, MatrixView lower, View<double> rows, const Execution& execution) {
  if (lower.rows == 0) return;
  parallel_blocks(execution, rows.rows, kBlock, [&](Index begin, Index end, int) {
    kernels::dense().solve_triangular(transposed, lower.rows, end - begin, lower.data, lower.stride,
                                      rows.row(begin).data(), rows.stride);
  });
}

}  // namespace

bool cholesky(View<double> a, const Execution& execution) {
  for (Index first = 0; first < a.rows; first += kBlock) {
    const Index size = std::min(kBlock, a.rows - first);
    const Index next = first + size;
    const View<double> diagonal = a.block(first, first, size, size);
    if (!factor_small(diagonal)) return false;
    for (Index i = first; i < next; ++i) std::ranges::fill(a.row(i).subspan(i + 1), 0.0);
    if (next == a.rows) break;
    const View<double> below = a.block(next, first, a.rows - next, size);
    solve_lower(diagonal, below, execution);
    parallel_blocks(execution, below.rows, kBlock, [&](Index begin, Index end, int) {
      multiply(Product::abt, below.middle_rows(begin, end - begin), below.middle_rows(0, end),
               a.block(next + begin, next, end - begin, end), -1, 1);
    });
  }
  return true;
}

void solve_lower(MatrixView lower, View<double> rows, const Execution& execution) {
  solve(false, lower, rows, execution);
}

void solve_upper(MatrixView lower, View<double> rows, const Execution& execution) {
  solve(true, lower, rows, execution);
}

Vector solve_cholesky(MatrixView lower, VectorView b) {
  Vector x(b.begin(), b.end());
  for (Index i = 0; i < lower.rows; ++i) {
    x[i] = (x[i] - dot(lower.row(i).first(i), VectorView(x).first(i))) / lower(i, i);
  }
  for (Index i = lower.rows - 1; i >= 0; --i) {
    const double solved = x[i] /= lower(i, i);
    for (Index j = 0; j < i; ++j) x[j] -= solved * lower(i, j);
  }
  return x;
}

Matrix inverse_transpose(MatrixView lower, const Execution& execution) {
  Matrix upper = identity(lower.rows);
  parallel_blocks(execution, lower.rows, kBlock, [&](Index begin, Index end, int) {
    const Index rest = lower.rows - begin;
    solve_lower(lower.block(begin, begin, rest, rest),
                upper.view().block(begin, begin, end - begin, rest));
  });
  return upper;
}

Matrix inverse_cholesky(MatrixView lower, const Execution& execution) {
  const Index size = lower.rows;
  const Matrix upper = inverse_transpose(lower, execution);
  Matrix inverse(size, size);
  parallel_blocks(execution, size, kBlock, [&](Index begin, Index end, int) {
    multiply(Product::abt, upper.view().block(begin, begin, end - begin, size - begin),
             upper.view().block(0, begin, end, size - begin),
             inverse.view().block(begin, 0, end - begin, end), 1, 1);
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(begin, j + 1); i < end; ++i) inverse(j, i) = inverse(i, j);
    }
  });
  return inverse;
}

}  // namespace leaveout::core
