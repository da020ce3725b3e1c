// Dense linear algebra at the active CPU level. Outputs never alias inputs unless stated.
#pragma once

#include <functional>
#include <span>

#include "core/parallel.hpp"
#include "kernels/rows.hpp"
#include "kernels/tiles.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::core {

enum class Product { ab, abt, atb };

// c = keep·c + scale·(a·b, a·bᵀ or aᵀ·b), on one thread. With keep = 0, c is not read.
void multiply(Product form, MatrixView a, MatrixView b, View<double> c, double scale = 1,
              double keep = 0);
// The same into a new matrix, split over threads.
Matrix product(Product form, MatrixView a, MatrixView b, const Execution& execution = serial());

double dot(VectorView a, VectorView b);
// a·x and aᵀ·x.
Vector times(MatrixView a, VectorView x);
Vector transpose_times(MatrixView a, VectorView x);
Matrix transpose(MatrixView a);
Matrix identity(Index size);

// Replaces a symmetric matrix, of which only the lower triangle is read, by L with L·Lᵀ equal to
// it. Returns false, leaving garbage, if it is not positive definite.
[[nodiscard]] bool cholesky(View<double> a, const Execution& execution = serial());
// In place, each row x becomes L⁻¹x, so that its squared norm is xᵀ(L·Lᵀ)⁻¹x.
void solve_lower(MatrixView lower, View<double> rows, const Execution& execution = serial());
// In place, each row x becomes L⁻ᵀx.
void solve_upper(MatrixView lower, View<double> rows, const Execution& execution = serial());
// (L·Lᵀ)⁻¹b.
Vector solve_cholesky(MatrixView lower, VectorView b);
// L⁻ᵀ, which is upper triangular.
Matrix inverse_transpose(MatrixView lower, const Execution& execution = serial());
// (L·Lᵀ)⁻¹.
Matrix inverse_cholesky(MatrixView lower, const Execution& execution = serial());

// Σ z·zᵀ over `rows` rows of `cols` values, which need never exist all at once: fill(first, block)
// writes rows from `first` on into `block`, from any thread. The result is the same for any number
// of threads. `source`, if given, says which rows of memory `fill` reads for these.
Matrix gram(Index rows, Index cols, const std::function<void(Index, View<double>)>& fill,
            const Execution& execution = serial(),
            const std::function<MatrixView(Index first, Index count)>& source = {});
// The same, but `fill` may leave rows out. It writes the others at the top, and returns how many.
Matrix gram_of_some(Index rows, Index cols, const std::function<Index(Index, View<double>)>& fill,
                    const Execution& execution,
                    const std::function<MatrixView(Index first, Index count)>& source);

inline kernels::RowBlock block_of(MatrixView rows) {
  return {rows.data, rows.rows, rows.cols, rows.stride};
}

// Some of the rows, in a pass that goes on to those after them.
inline kernels::RowBlock block_of(MatrixView rows, Index first, Index count) {
  return {rows.row(first).data(), count, rows.cols, rows.stride, rows.rows - first - count};
}

// The memory of these rows, or none if they lie far apart.
inline kernels::Ahead ahead_of(MatrixView rows) {
  return {rows.data, rows.stride == rows.cols ? rows.rows * rows.cols : 0};
}

struct SymmetricEigen {
  Vector values;   // Ascending.
  Matrix vectors;  // Row k belongs to values[k]; empty unless asked for.
};
// Reads the lower triangle. It cannot be cancelled, and takes about a second at 1,000 rows.
SymmetricEigen symmetric_eigen(MatrixView a, bool with_vectors);

}  // namespace leaveout::core
