#include <algorithm>

#include "core/linalg.hpp"
#include "kernels/dense.hpp"

namespace leaveout::core {

void multiply(Product form, MatrixView a, MatrixView b, View<double> c, double scale, double keep) {
  if (keep != 1) {
    for (Index i = 0; i < c.rows; ++i) {
      for (double& value : c.row(i)) value = keep == 0 ? 0 : keep * value;
    }
  }
  const Index depth = form == Product::atb ? a.rows : a.cols;
  if (c.rows == 0 || c.cols == 0 || depth == 0) return;
  kernels::dense().add_product(form == Product::atb, form == Product::abt, c.rows, c.cols, depth,
                               scale, a.data, a.stride, b.data, b.stride, c.data, c.stride);
}

Matrix product(Product form, MatrixView a, MatrixView b, const Execution& execution) {
  Matrix c(form == Product::atb ? a.cols : a.rows, form == Product::abt ? b.rows : b.cols);
  parallel_blocks(execution, c.rows(), 192, [&](Index begin, Index end, int) {
    const Index count = end - begin;
    const MatrixView part =
        form == Product::atb ? a.block(0, begin, a.rows, count) : a.middle_rows(begin, count);
    multiply(form, part, b, c.view().middle_rows(begin, count), 1, 1);
  });
  return c;
}

double dot(VectorView a, VectorView b) {
  return kernels::dense().dot(a.data(), b.data(), std::ssize(a));
}

Vector times(MatrixView a, VectorView x) {
  Vector result(a.rows);
  const auto row_dot = kernels::dense().dot;
  for (Index i = 0; i < a.rows; ++i) result[i] = row_dot(a.row(i).data(), x.data(), a.cols);
  return result;
}

Vector transpose_times(MatrixView a, VectorView x) {
  Vector result(a.cols);
  for (Index i = 0; i < a.rows; ++i) {
    const VectorView row = a.row(i);
    const double weight = x[i];
    for (Index j = 0; j < a.cols; ++j) result[j] += weight * row[j];
  }
  return result;
}

Matrix transpose(MatrixView a) {
  Matrix result(a.cols, a.rows);
  for (Index first = 0; first < a.rows; first += 16) {
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = first; i < std::min(first + 16, a.rows); ++i) result(j, i) = a(i, j);
    }
  }
  return result;
}

Matrix identity(Index size) {
  Matrix result(size, size);
  for (Index i = 0; i < size; ++i) result(i, i) = 1;
  return result;
}

}  // namespace leaveout::core
