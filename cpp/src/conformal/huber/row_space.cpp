// Reflections are applied a block at a time, so that most of the work is matrix products. If the
// rows of V are their normals, their product is I − VᵀS⁻ᵀV, where S is the lower triangle of V·Vᵀ
// with its diagonal halved.
#include "conformal/huber/row_space.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kBlock = 24;
constexpr Index kTaskRows = 96;

// Reflects the first row onto the first axis, and the other rows with it. The first row is left
// holding its new first value and the rest of the normal.
void reflect_onto_axis(View<double> rows) {
  const std::span<double> first = rows.row(0);
  const double length = std::copysign(std::sqrt(core::dot(first, first)), first[0]);
  const double pivot = first[0] + length;
  const std::span<double> normal = first.subspan(1);
  for (double& value : normal) value = length == 0 ? 0 : value / pivot;
  first[0] = -length;
  const double factor = 2 / (1 + core::dot(normal, normal));
  for (Index i = 1; i < rows.rows; ++i) {
    const std::span<double> rest = rows.row(i).subspan(1);
    const double step = factor * (rows(i, 0) + core::dot(rest, normal));
    rows(i, 0) -= step;
    for (Index k = 0; k < std::ssize(rest); ++k) rest[k] -= step * normal[k];
  }
}

enum class Order { forward, backward };

// Applies the reflections of a factored block, which starts on the diagonal, to each of `rows`.
void reflect(MatrixView block, Order order, View<double> rows, const Execution& execution) {
  Matrix normals(block);
  for (Index i = 0; i < block.rows; ++i) {
    std::ranges::fill(normals.row(i).first(i), 0.0);
    normals(i, i) = 1;
  }
  Matrix overlaps = core::product(core::Product::abt, normals, normals);
  for (Index i = 0; i < block.rows; ++i) overlaps(i, i) /= 2;
  core::parallel_blocks(execution, rows.rows, kTaskRows, [&](Index begin, Index end, int) {
    const View<double> part = rows.middle_rows(begin, end - begin);
    Matrix steps = core::product(core::Product::abt, part, normals);
    (order == Order::forward ? core::solve_lower : core::solve_upper)(overlaps, steps,
                                                                      core::serial());
    core::multiply(core::Product::ab, steps, normals, part, -1, 1);
  });
}

}  // namespace

bool columns_can_be_mixed(MatrixView rows, double alpha) {
  // The ratio of squares at which the solver's Hessian still has half of its digits.
  constexpr double kMostRatio = 1e8;
  Vector squares(rows.cols);
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.cols; ++j) squares[j] += rows(i, j) * rows(i, j);
  }
  if (!std::isfinite(core::dot(squares, Vector(rows.cols, 4.0)))) return false;
  std::erase(squares, 0.0);
  if (squares.empty()) return true;
  return std::ranges::max(squares) / kMostRatio <= std::max(alpha, core::median(squares));
}

void factor_rows(View<double> rows, const Execution& execution) {
  for (Index first = 0; first < rows.rows; first += kBlock) {
    const Index size = std::min(kBlock, rows.rows - first);
    const View<double> rest = rows.block(first, first, rows.rows - first, rows.cols - first);
    for (Index k = 0; k < size; ++k) reflect_onto_axis(rest.block(k, k, size - k, rest.cols - k));
    if (size == rest.rows) break;
    reflect(rest.middle_rows(0, size), Order::forward, rest.middle_rows(size, rest.rows - size),
            execution);
  }
}

void write_basis(MatrixView factored, View<double> basis, const Execution& execution) {
  for (Index i = 0; i < basis.rows; ++i) basis(i, i) = 1;
  for (Index first = (basis.rows - 1) / kBlock * kBlock; first >= 0; first -= kBlock) {
    const Index rows = basis.rows - first;
    const Index cols = basis.cols - first;
    reflect(factored.block(first, first, std::min(kBlock, rows), cols), Order::backward,
            basis.block(first, first, rows, cols), execution);
  }
}

}  // namespace leaveout::conformal
