// Minimises the Huber objective by Newton's method. problem.hpp defines the words.
//
// The objective is piecewise quadratic: only the penalty and the rows with residuals within ±ε give
// it curvature. Far from the solution those rows may be few, so the others are lent some curvature
// too. The amount, the damping, shrinks while the line search accepts more than half of the Newton
// step, and grows otherwise. Forming a Hessian costs much more than taking a step, so an old one is
// kept while it works well.
//
// Progress is measured by the decrement gᵀM⁻¹g, for the gradient g, divided by the square of
// `unit`, the mean size of the targets' forces. Stopping early is safe, because the stability
// bounds include the gradient that remains.
#include <cmath>
#include <numeric>
#include <utility>

#include "conformal/calibration/strata.hpp"
#include "conformal/huber/problem.hpp"
#include "conformal/ridge/form.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/reserve.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

// The solver has converged when the decrement is at most this.
constexpr double kTolerance = 1e-12;
constexpr const char* kOverflow =
    "the fit overflows; divide y and the largest columns of X by a constant";

Index rows_per_pass(const HuberProblem& problem) { return 1 + 400'000 / problem.features.cols; }

Vector row_products(const HuberProblem& problem, VectorView direction, const Execution& execution) {
  const MatrixView x = problem.features;
  Vector values = core::large_vector<double>(x.rows);
  core::parallel_blocks(execution, x.rows, rows_per_pass(problem),
                        [&](Index begin, Index end, int) {
                          kernels::rows().dots(core::block_of(x.middle_rows(begin, end - begin)),
                                               direction.data(), &values[begin]);
                        });
  return values;
}

// Σ x_i·x_iᵀ over these rows.
Matrix gram_of_rows(MatrixView x, std::span<const Index> rows, const Execution& execution) {
  const auto fill = [&](Index first, View<double> block) {
    kernels::rows().pick_scaled(core::block_of(x), &rows[first], nullptr, block.rows, block.data,
                                block.stride);
  };
  return core::gram(std::ssize(rows), x.cols, fill, execution);
}

// Sets the gradient; with `targets`, it first recomputes the residuals in the same pass.
void differentiate(const HuberProblem& problem, HuberSolution& at, VectorView targets,
                   const Execution& execution) {
  constexpr Index kCached = 32;
  const MatrixView x = problem.features;
  const Index block = rows_per_pass(problem);
  Matrix sums(core::ceil_div(x.rows, block), x.cols);
  core::parallel_blocks(execution, x.rows, block, [&](Index begin, Index end, int) {
    const std::span<double> sum = sums.row(begin / block);
    std::array<double, kCached> forces{};
    for (Index first = begin; first < end; first += kCached) {
      const kernels::RowBlock rows = core::block_of(x, first, std::min(kCached, end - first));
      double* residuals = &at.residuals[first];
      if (!targets.empty()) {
        kernels::rows().dots(rows, at.weights.data(), residuals);
        for (Index k = 0; k < rows.count; ++k) residuals[k] = targets[first + k] - residuals[k];
      }
      for (Index k = 0; k < rows.count; ++k) forces[k] = problem.force(residuals[k]);
      kernels::rows().add_scaled(rows, forces.data(), sum.data());
    }
  });
  at.gradient = core::transpose_times(sums, Vector(sums.rows(), -1.0));
  for (Index k = problem.intercept; k < x.cols; ++k)
    at.gradient[k] += problem.alpha * at.weights[k];
  core::require(core::all_finite(at.gradient), kOverflow);
}

// The t that minimises the objective at weights − t·direction, where the residuals have changed by
// t·moves. The slope in t is piecewise linear, so Newton's method inside a bracket ends in a few
// steps. The objective's value is never used, since one huge label would swamp it, whereas that
// label's force is only ε. Slopes are divided by unit² to keep them from overflowing.
double line_search(const HuberProblem& problem, const HuberSolution& at, VectorView direction,
                   VectorView moves, double unit) {
  double penalty_slope = 0;
  double penalty_curve = 0;
  for (Index k = problem.intercept; k < std::ssize(direction); ++k) {
    penalty_slope -= problem.alpha * (at.weights[k] / unit) * (direction[k] / unit);
    penalty_curve += problem.alpha * (direction[k] / unit) * (direction[k] / unit);
  }
  const double inverse = 1 / unit;
  double low = 0;
  double high = kInfinity;
  double t = 1;
  for (int step = 0; step < 60; ++step) {
    double slope = penalty_slope + t * penalty_curve;
    double curve = penalty_curve;
    for (Index i = 0; i < std::ssize(moves); ++i) {
      const double residual = at.residuals[i] + t * moves[i];
      const double force = problem.force(residual);
      const double move = moves[i] * inverse;
      slope += force * inverse * move;
      curve += static_cast<double>(force == residual) * move * move;
    }
    (slope < 0 ? low : high) = t;
    double next = t - slope / curve;
    if (slope == 0 || std::abs(next - t) <= 1e-3 * t) return slope == 0 ? t : next;
    if (!(next > low && next < std::min(high, 16 * t))) {
      next = std::isinf(high) ? 16 * t : low > 0 ? std::sqrt(low * high) : high / 16;
    }
    t = next;
  }
  return low;
}

// Sets the metric and returns its Cholesky factor. A row beyond ε has no curvature, but is given
// `damping` times the weight ε/|e| that reweighted least squares would give it. The diagonal is
// raised until the factoring succeeds.
Matrix factor_hessian(const HuberProblem& problem, HuberSolution& at, double damping,
                      const Execution& execution) {
  const auto weigh = [&, epsilon = problem.epsilon, damping](Index first,
                                                             std::span<double> weights) {
    for (Index k = 0; k < std::ssize(weights); ++k) {
      const double size = std::max(std::abs(at.residuals[first + k]), epsilon);
      weights[k] = std::max(static_cast<double>(size == epsilon), damping * (epsilon / size));
    }
  };
  at.metric = curvature(problem, weigh, execution);
  for (double lift = rounding_margin(problem);; lift *= 100) {
    core::require(lift < 1, kOverflow);
    for (Index k = 0; k < at.metric.rows(); ++k) at.metric(k, k) += lift * at.metric(k, k) + 1e-300;
    Matrix root = at.metric;
    if (core::cholesky(root, execution)) return root;
  }
}

// Updates the metric and its factor for the rows whose residuals have crossed ±ε since `inside` was
// noted. Returns false, and leaves both as they were, if a diagonal element would lose digits.
bool follow_switches(const HuberProblem& problem, HuberSolution& at, std::span<std::uint8_t> inside,
                     Matrix& root, const Execution& execution) {
  std::vector<Index> entering;
  std::vector<Index> leaving;
  for (Index i = 0; i < std::ssize(inside); ++i) {
    if (problem.is_inside(at.residuals[i]) == (inside[i] != 0)) continue;
    inside[i] ^= 1;
    (inside[i] != 0 ? entering : leaving).push_back(i);
  }
  const Matrix gained = gram_of_rows(problem.features, entering, execution);
  const Matrix lost = gram_of_rows(problem.features, leaving, execution);
  Matrix metric = at.metric;
  for (Index i = 0; i < metric.rows(); ++i) {
    for (Index k = 0; k < metric.cols(); ++k) metric(i, k) += gained(i, k) - lost(i, k);
    if (!(2 * metric(i, i) > at.metric(i, i))) return false;
  }
  Matrix factor = metric;
  if (!core::cholesky(factor, execution)) return false;
  at.metric = std::move(metric);
  root = std::move(factor);
  return true;
}

struct Goal {
  Index max_iterations;
  double tolerance = kTolerance;
  // Whether the start is within sampling error of the solution.
  bool starts_close = false;
};

// Sets all of `at` but the norms, and returns the metric's Cholesky factor.
Matrix descend(const HuberProblem& problem, VectorView targets, VectorView start, const Goal& goal,
               HuberSolution& at, const Execution& execution) {
  const MatrixView x = problem.features;
  at = {.weights = Vector(x.cols), .residuals = core::large_vector<double>(x.rows)};
  std::ranges::copy(start, at.weights.begin());
  differentiate(problem, at, targets, execution);
  double unit = 1e-300;
  const double share = 1.0 / x.rows;
  for (const double target : targets) unit += share * std::min(std::abs(target), problem.epsilon);

  double damping = start.empty() ? 1 : 1e-3;
  Matrix root = factor_hessian(problem, at, goal.starts_close ? 0 : damping, execution);
  Vector direction;
  // Sets the Newton direction and returns the decrement.
  const auto update_direction = [&] {
    direction = core::solve_cholesky(root, at.gradient);
    return std::inner_product(direction.begin(), direction.end(), at.gradient.begin(), 0.0,
                              std::plus{},
                              [&](double a, double b) { return a / unit * (b / unit); });
  };
  double decrement = update_direction();
  const auto goes_on = [&] {
    return at.iterations < goal.max_iterations && decrement > goal.tolerance;
  };
  // So close to the solution, whole steps usually do. Each takes one pass over the rows, not two.
  // Few rows change sides, so the Hessian is cheap to keep up with them.
  std::vector<std::uint8_t> inside(goal.starts_close ? x.rows : 0);
  for (Index i = 0; i < std::ssize(inside); ++i) inside[i] = problem.is_inside(at.residuals[i]);
  for (; goal.starts_close && goes_on(); ++at.iterations) {
    const Vector before = at.weights;
    for (Index k = 0; k < x.cols; ++k) at.weights[k] -= direction[k];
    differentiate(problem, at, targets, execution);
    const double last = std::exchange(decrement, update_direction());
    if (decrement <= goal.tolerance) continue;
    if (decrement < 0.01 * last && follow_switches(problem, at, inside, root, execution)) {
      decrement = update_direction();
      continue;
    }
    at.weights = before;
    differentiate(problem, at, targets, execution);
    root = factor_hessian(problem, at, damping, execution);
    decrement = update_direction();
    break;
  }
  const Index whole_steps = at.iterations;
  for (; goes_on(); ++at.iterations) {
    const Vector moves = row_products(problem, direction, execution);
    const double t = line_search(problem, at, direction, moves, unit);
    for (Index k = 0; k < x.cols; ++k) at.weights[k] -= t * direction[k];
    for (Index i = 0; i < x.rows; ++i) at.residuals[i] += t * moves[i];
    differentiate(problem, at, {}, execution);
    const double before = std::exchange(decrement, update_direction());
    // A Hessian that still cuts the decrement 500-fold in a step is cheaper to keep than to renew.
    if (damping < 1 && decrement < 2e-3 * before) continue;
    damping = t > 0.5 ? std::max(damping / 1000, 1e-9) : std::min(damping * 10, 1.0);
    root = factor_hessian(problem, at, damping, execution);
    decrement = update_direction();
  }
  at.converged = decrement <= goal.tolerance;
  // The bounds need the gradient of the weights as stored, without the updates' rounding.
  if (at.iterations > whole_steps) differentiate(problem, at, targets, execution);
  return root;
}

// Starting weights from a short fit on every 24th row, or none unless there are many rows for each
// feature. From so close a start, one Hessian of all rows is usually enough.
Vector rough_weights(const HuberProblem& problem, VectorView targets, const Execution& execution) {
  constexpr Index kStep = 24;
  const MatrixView x = problem.features;
  if (x.rows < kStep * std::max<Index>(20 * x.cols, 500)) return {};
  HuberProblem thinned = problem;
  thinned.features = {x.data, x.rows / kStep, x.cols, x.stride * kStep};
  thinned.alpha /= kStep;
  Vector kept(thinned.features.rows);
  for (Index i = 0; i < std::ssize(kept); ++i) kept[i] = targets[i * kStep];
  // A decrement of about 1 for each feature is sampling error, which further steps do not remove.
  HuberSolution rough;
  descend(thinned, kept, {}, {6, 0.1 * x.cols}, rough, execution);
  return std::move(rough.weights);
}

}  // namespace

Matrix curvature(const HuberProblem& problem, const RowWeights& weigh, const Execution& execution) {
  const MatrixView x = problem.features;
  const auto fill = [&](Index first, View<double> block) {
    Vector roots(block.rows);
    std::vector<Index> rows(block.rows);
    weigh(first, roots);
    Index count = 0;
    // This has no branch, since the rows without weight lie anywhere.
    for (Index k = 0; k < block.rows; ++k) {
      const double weight = roots[k];
      rows[count] = first + k;
      roots[count] = weight;
      count += static_cast<Index>(weight > 0);
    }
    for (double& root : roots) root = std::sqrt(root);
    kernels::rows().pick_scaled(core::block_of(x), rows.data(), roots.data(), count, block.data,
                                block.stride);
    return count;
  };
  Matrix sum = core::gram_of_some(x.rows, x.cols, fill, execution, [&](Index first, Index count) {
    return x.middle_rows(first, count);
  });
  for (Index k = problem.intercept; k < x.cols; ++k) sum(k, k) += problem.alpha;
  return sum;
}

double rounding_margin(const HuberProblem& problem) {
  return 4e-15 * (problem.features.cols + std::sqrt(problem.features.rows));
}

HuberSolution solve_huber(const HuberProblem& problem, VectorView targets, VectorView start,
                          Index max_iterations, const Execution& execution) {
  const Vector rough = start.empty() ? rough_weights(problem, targets, execution) : Vector();
  HuberSolution at;
  const Matrix root =
      descend(problem, targets, start.empty() ? rough : start,
              {.max_iterations = max_iterations, .starts_close = !rough.empty()}, at, execution);
  Norms norms = measure_rows(problem, training_panels(problem), all_rows(problem.features.rows),
                             invert_lower(root, execution), execution);
  at.metric_norms = std::move(norms.curved);
  at.plain_norms = std::move(norms.plain);
  return at;
}

PanelSource training_panels(const HuberProblem& problem, VectorView outside) {
  const auto write = [x = problem.features, outside](std::span<const Index> rows, double* panel,
                                                     double* out) {
    std::array<const double*, kPanel> sources{};
    for (Index j = 0; j < kPanel; ++j) {
      const Index row = rows[std::min(j, std::ssize(rows) - 1)];
      sources[j] = x.row(row).data();
      out[j] = outside.empty() ? 0 : outside[row];
    }
    kernels::panels().load_rows(sources.data(), x.cols, panel);
  };
  return {write, problem.features};
}

Norms measure_rows(const HuberProblem& problem, const PanelSource& source,
                   std::span<const Index> rows, MatrixView whitener, const Execution& execution) {
  const Index size = problem.features.cols;
  const MatrixView stored = source.stored;
  Norms norms{core::large_vector<double>(std::ssize(rows)),
              core::large_vector<double>(std::ssize(rows))};
  const auto pass = [&](Index begin, Index end, int) {
    Matrix panel = Matrix::uninitialized(size, kPanel);
    std::array<double, kPanel> outside{};
    std::array<double, kPanel> curved{};
    std::array<double, kPanel> plain{};
    std::array<double, kPanel> roots{};
    for (Index first = begin; first < end; first += kPanel) {
      const Index count = std::min(kPanel, end - first);
      source.write(rows.subspan(first, count), panel.data(), outside.data());
      kernels::panels().squared_norms(panel.data() + problem.intercept * kPanel,
                                      size - problem.intercept, plain.data());
      if (whitener.rows > 0) {
        const Index next = std::min(rows[first + count - 1] + 1, stored.rows);
        const MatrixView ahead = stored.middle_rows(next, std::min(kPanel, stored.rows - next));
        kernels::tiles().whiten(whitener.data, size, panel.data(), core::ahead_of(ahead));
        kernels::panels().squared_norms(panel.data(), size, curved.data());
      }
      // Loops of a fixed length and without branches can use vector instructions.
      for (Index j = 0; j < kPanel; ++j) {
        roots[j] = std::sqrt(curved[j] + outside[j] / problem.alpha);
        plain[j] = std::sqrt(plain[j] + outside[j]);
      }
      // NaN comes from overflow. It compares as false, and so leaves the infinity.
      for (Index j = 0; j < count; ++j) {
        norms.curved[first + j] = std::min(kInfinity, roots[j]);
        norms.plain[first + j] = std::min(kInfinity, plain[j]);
      }
    }
  };
  core::parallel_blocks(sized_for_whitening(execution, std::ssize(rows), size), std::ssize(rows),
                        rows_per_task(size), pass);
  return norms;
}

std::vector<Index> all_rows(Index count) {
  std::vector<Index> rows = core::large_vector<Index>(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

Matrix invert_lower(MatrixView lower, const Execution& execution) {
  return core::transpose(core::inverse_transpose(lower, execution));
}

}  // namespace leaveout::conformal
