#include "kernels/dense.hpp"

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

// A row-major matrix read in Eigen's column-major order is its transpose.
using Transposed = Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>;
using ConstTransposed = Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>;

void add_product(bool transpose_a, bool transpose_b, Index rows, Index cols, Index depth,
                 double scale, const double* a, Index a_stride, const double* b, Index b_stride,
                 double* c, Index c_stride) {
  // Eigen rounds a product this small in a way that depends on the address of c.
  if (rows + cols + depth < EIGEN_GEMM_TO_COEFFBASED_THRESHOLD) {
    for (Index i = 0; i < rows; ++i) {
      for (Index j = 0; j < cols; ++j) {
        double sum = 0;
        for (Index k = 0; k < depth; ++k) {
          sum += a[transpose_a ? k * a_stride + i : i * a_stride + k] *
                 b[transpose_b ? j * b_stride + k : k * b_stride + j];
        }
        c[i * c_stride + j] += scale * sum;
      }
    }
    return;
  }
  Transposed ct(c, cols, rows, c_stride);
  const ConstTransposed at(a, transpose_a ? rows : depth, transpose_a ? depth : rows, a_stride);
  const ConstTransposed bt(b, transpose_b ? depth : cols, transpose_b ? cols : depth, b_stride);
  if (transpose_a) {
    ct.noalias() += scale * bt * at.transpose();
  } else if (transpose_b) {
    ct.noalias() += scale * bt.transpose() * at;
  } else {
    ct.noalias() += scale * bt * at;
  }
}

void solve_triangular(bool transposed, Index size, Index count, const double* lower,
                      Index lower_stride, double* rows, Index rows_stride) {
  const ConstTransposed upper(lower, size, size, lower_stride);
  Transposed columns(rows, size, count, rows_stride);
  if (transposed) {
    upper.triangularView<Eigen::Upper>().solveInPlace(columns);
  } else {
    upper.transpose().triangularView<Eigen::Lower>().solveInPlace(columns);
  }
}

double dot(const double* a, const double* b, Index size) {
  Pack even = Pack::Zero();
  Pack odd = Pack::Zero();
  Index i = 0;
  for (; i + 2 * kLanes <= size; i += 2 * kLanes) {
    even += load(a + i) * load(b + i);
    odd += load(a + i + kLanes) * load(b + i + kLanes);
  }
  double sum = (even + odd).sum();
  for (; i < size; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace

const Dense dense = {add_product, solve_triangular, dot};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
