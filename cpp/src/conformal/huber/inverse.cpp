// A Cholesky factor loses as many digits as the matrix's condition number has. Where that is too
// many, the rows are multiplied by the inverse factor and the matrix is formed again. It is then
// close to the identity, and its own factor corrects the first, which leaves half the loss.
#include "conformal/huber/inverse.hpp"

#include <cmath>
#include <limits>

#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

constexpr double kMostCondition = 1e8;
constexpr int kMostRounds = 5;

Vector diagonal_of(const Matrix& matrix) {
  Vector diagonal(matrix.rows());
  for (Index k = 0; k < matrix.rows(); ++k) diagonal[k] = matrix(k, k);
  return diagonal;
}

// The trace of the inverse, once the matrix is scaled to a diagonal of ones. The columns' units do
// not change it, just as they do not change the factor's rounding.
double condition_of(const Matrix& lower, VectorView diagonal) {
  double trace = 0;
  for (Index i = 0; i < lower.rows(); ++i) {
    for (Index k = 0; k <= i; ++k) trace += lower(i, k) * diagonal[k] * lower(i, k);
  }
  return trace;
}

// The inverse Cholesky factor. If the matrix has none, its diagonal is raised a little, and its
// condition number then calls for another round.
std::optional<Matrix> inverse_factor(const Matrix& matrix, const Execution& execution) {
  for (const double lift : {0.0, 1e-14, 1e-12, 1e-10}) {
    Matrix root = matrix;
    for (Index k = 0; k < root.rows(); ++k) root(k, k) *= 1 + lift;
    if (core::cholesky(root, execution)) return invert_lower(root, execution);
  }
  return std::nullopt;
}

// lower·A·lowerᵀ, formed from the rows and not from A.
Matrix whitened_curvature(const HuberProblem& problem, VectorView weights, const Matrix& lower,
                          const Execution& execution) {
  const Index size = lower.rows();
  const auto fill = [&](Index first, View<double> block) {
    core::multiply(core::Product::abt, problem.features.middle_rows(first, block.rows), lower,
                   block);
    for (Index k = 0; k < block.rows; ++k) {
      for (double& value : block.row(k)) value *= std::sqrt(weights[first + k]);
    }
  };
  Matrix sum = core::gram(problem.features.rows, size, fill, execution);
  const MatrixView penalised =
      lower.view().block(0, problem.intercept, size, size - problem.intercept);
  core::multiply(core::Product::abt, penalised, penalised, sum, problem.alpha, 1);
  return sum;
}

}  // namespace

std::optional<Inverse> invert_curvature(const HuberProblem& problem, VectorView weights,
                                        const Execution& execution) {
  const auto weigh = [&](Index first, std::span<double> some) {
    std::ranges::copy(weights.subspan(first, some.size()), some.begin());
  };
  Matrix matrix = curvature(problem, weigh, execution);
  Inverse inverse;
  inverse.diagonal = diagonal_of(matrix);
  for (int round = 0; round < kMostRounds; ++round) {
    std::optional<Matrix> factor = inverse_factor(matrix, execution);
    if (!factor) break;
    const double condition = condition_of(*factor, diagonal_of(matrix));
    inverse.lower = round == 0
                        ? std::move(*factor)
                        : core::product(core::Product::ab, *factor, inverse.lower, execution);
    if (condition <= kMostCondition) {
      inverse.doubt = 8 * std::numeric_limits<double>::epsilon() *
                      (condition + std::sqrt(condition_of(inverse.lower, inverse.diagonal)));
      if (!(inverse.doubt < 0.1)) break;
      inverse.upper = core::transpose(inverse.lower);
      return inverse;
    }
    matrix = whitened_curvature(problem, weights, inverse.lower, execution);
  }
  return std::nullopt;
}

Vector Inverse::solve(VectorView x) const {
  const Index size = lower.rows();
  Vector whitened(size);
  Vector solved(size);
  for (Index k = 0; k < size; ++k) whitened[k] = core::dot(lower.row(k).first(k + 1), x);
  for (Index k = 0; k < size; ++k) {
    solved[k] = core::dot(upper.row(k).subspan(k), VectorView(whitened).subspan(k));
  }
  return solved;
}

void Inverse::solve_panel(const double* panel, double* scratch, double* solved,
                          double* squares) const {
  // Taking a few rows of `upper` at a time skips most of its zeros.
  constexpr Index kRows = 12;
  const Index size = lower.rows();
  kernels::tiles().product(lower.data(), size, size, size, true, panel, kPanel, scratch);
  kernels::panels().squared_norms(scratch, size, squares);
  for (Index first = 0; first < size; first += kRows) {
    kernels::tiles().product(upper.row(first).data() + first, size, std::min(kRows, size - first),
                             size - first, false, scratch + first * kPanel, kPanel,
                             solved + first * kPanel);
  }
}

Vector Inverse::training_norms(const HuberProblem& problem, const Execution& execution) const {
  const std::vector<Index> rows = all_rows(problem.features.rows);
  return measure_rows(problem, training_panels(problem), rows, lower, execution).curved;
}

}  // namespace leaveout::conformal
