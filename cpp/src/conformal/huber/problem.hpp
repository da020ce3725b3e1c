// Huber regression in explicit features, which every kernel is reduced to.
//
// leaveout/conformal/huber.hpp defines the symbols. The files of this folder also use these words:
//
//   force        The slope of the loss at a residual, which is the residual clipped to ±ε.
//   metric       M, the last Hessian that the solver factored, with its damping.
//   plain norm   The Euclidean norm of a row's penalised features.
//   curved norm  ‖x‖_{H⁻¹} = √(xᵀH⁻¹x), for a matrix H of curvature.
//   outside      The squared norm of the part of a row that the explicit features cannot
//                express. Only the penalty resists movement in that direction.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "conformal/features/kernel_values.hpp"
#include "leaveout/conformal/huber.hpp"

namespace leaveout::conformal {

struct HuberProblem {
  // With an intercept, the first feature is 1 and has no penalty.
  MatrixView features;
  Index intercept;
  double alpha;
  double epsilon;
  // The share of K(x, x) that is added to the kernel matrix's diagonal so that it can be factored.
  // The features include it, and predictions leave it out.
  double nugget;

  bool is_inside(double residual) const { return std::abs(residual) <= epsilon; }
  double force(double residual) const { return std::clamp(residual, -epsilon, epsilon); }
};

HuberProblem problem_of(const HuberFit& fit);

// Writes the weights of the rows from `first` on, from any thread. Negative ones and NaN count as
// 0.
using RowWeights = std::function<void(Index first, std::span<double> weights)>;
// Λ + Σ weight_i·x_i·x_iᵀ.
Matrix curvature(const HuberProblem& problem, const RowWeights& weigh, const Execution& execution);
// The relative error that rounding may leave in that matrix and in its Cholesky factor.
double rounding_margin(const HuberProblem& problem);

// `start` is empty, or the weights to start from.
HuberSolution solve_huber(const HuberProblem& problem, VectorView targets, VectorView start,
                          Index max_iterations, const Execution& execution);

struct PanelSource {
  // Writes the features of at most kPanel rows as a panel, and for each the squared norm of its
  // part outside the span of the training rows. Called from any thread.
  std::function<void(std::span<const Index> rows, double* panel, double* outside)> write;
  // The rows that it reads, so that they can be fetched ahead. It may be empty.
  MatrixView stored = {};
};

// The training rows, with `outside` as given, or 0 if it is empty.
PanelSource training_panels(const HuberProblem& problem, VectorView outside = {});

// One value for each row. Both norms include the row's outside part.
struct Norms {
  Vector curved;
  Vector plain;
};
// `whitener` is the inverse Cholesky factor of H, or empty if only plain norms are wanted. A row's
// norms do not depend on its place among `rows`.
Norms measure_rows(const HuberProblem& problem, const PanelSource& source,
                   std::span<const Index> rows, MatrixView whitener, const Execution& execution);

std::vector<Index> all_rows(Index count);
// L⁻¹.
Matrix invert_lower(MatrixView lower, const Execution& execution);

// Rows outside the fit whose predictions must be bounded too.
struct Bystanders {
  PanelSource source;
  Index count = 0;
};

// Each block's `train` has the factors of the fitted rows, and then those of the bystanders.
// The new row has `weight` times the weight of a training row: 1, except in tuning.
std::vector<StabilityBound> huber_bounds(const HuberProblem& problem, const HuberSolution& solution,
                                         HuberBound bound, const PanelSource& source, Index n_test,
                                         double weight, const Execution& execution,
                                         const Bystanders& bystanders = {});

}  // namespace leaveout::conformal
