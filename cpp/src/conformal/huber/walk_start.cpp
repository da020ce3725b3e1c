// The solver stops about 1e-6 short of the minimiser, which is enough to lose a tied label. But
// once every row's side is known the objective is a quadratic, and one Newton step solves it. If no
// row has changed sides after that step, the result is the minimiser.
#include "conformal/huber/walk_start.hpp"

#include <array>
#include <limits>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/huber/feature_map.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"

namespace leaveout::conformal {
namespace {

constexpr int kMostFinishingSteps = 8;
// Every training score is raised by this share at least, so that one that only touches the test
// row's still counts as reaching it.
constexpr double kLeastDoubt = 1e-9;

// The rounding of a prediction grows with the size of its terms, and not of their sum.
double prediction_rounding(const WalkStart& start, const Inverse& ridge) {
  double size = 0;
  for (Index k = 0; k < std::ssize(start.weights); ++k) {
    size += std::abs(start.weights[k]) * std::sqrt(ridge.diagonal[k] / start.n_fitted());
  }
  return 8 * std::numeric_limits<double>::epsilon() * size;
}

Vector downhill(const HuberProblem& problem, VectorView weights, VectorView residuals) {
  Vector forces(residuals.size());
  std::ranges::transform(residuals, forces.begin(), [&](double e) { return problem.force(e); });
  Vector slope = core::transpose_times(problem.features, forces);
  for (Index k = problem.intercept; k < std::ssize(slope); ++k) {
    slope[k] -= problem.alpha * weights[k];
  }
  return slope;
}

// Sets the hessian and all that belongs to it, unless the steps do not settle.
void finish_solving(WalkStart& start, const Execution& execution) {
  const HuberProblem& problem = start.problem;
  const Index n = start.n_fitted();
  Vector weights = start.weights;
  Vector residuals = start.residuals;
  Vector inside(n);
  start.sides.resize(n);
  for (int round = 0; round < kMostFinishingSteps; ++round) {
    for (Index i = 0; i < n; ++i) {
      inside[i] = std::abs(residuals[i]) <= problem.epsilon ? 1 : 0;
      start.sides[i] = static_cast<std::int8_t>(inside[i] > 0 ? 0 : residuals[i] > 0 ? 1 : -1);
    }
    start.n_inside = std::ranges::count(start.sides, 0);
    if (problem.intercept > 0 && start.n_inside == 0) return;
    std::optional<Inverse> hessian = invert_curvature(problem, inside, execution);
    if (!hessian) return;
    const Vector step = hessian->solve(downhill(problem, weights, residuals));
    const Vector moves = core::times(problem.features, step);
    if (!core::all_finite(moves)) return;
    for (Index k = 0; k < std::ssize(step); ++k) weights[k] += step[k];
    double overshoot = 0;
    double size = 0;
    for (Index i = 0; i < n; ++i) {
      const double e = residuals[i] -= moves[i];
      const double side = start.sides[i];
      overshoot = std::max(overshoot,
                           side == 0 ? std::abs(e) - problem.epsilon : problem.epsilon - side * e);
      size += (std::abs(problem.force(e)) + std::abs(moves[i])) / n;
    }
    // A row that lies at ±ε may end on either side, by rounding alone.
    const double rounding = start.slack + hessian->doubt * size;
    if (overshoot > rounding) continue;
    start.slack = rounding + overshoot;
    start.norms = hessian->training_norms(problem, execution);
    start.hessian = std::move(hessian);
    start.weights = std::move(weights);
    start.residuals = std::move(residuals);
    return;
  }
}

void add_far_rows(WalkStart& start, VectorView y, const Execution& execution) {
  const HuberFit& fit = start.fit;
  const Index count = fit.far_x.rows();
  if (count == 0) return;
  const FeatureMap map(fit, fit.far_x);
  const std::vector<Index> rows = all_rows(count);
  const bool has_outside = fit.rows.rows() > 0;
  start.far_features = Matrix(count, start.problem.features.cols);
  if (has_outside) start.far_scaled = Matrix(count, fit.far_x.cols());
  core::parallel_blocks(execution, count, kPanel, [&](Index begin, Index end, int) {
    Matrix panel(start.far_features.cols(), kPanel);
    std::array<double, kPanel> outside{};
    map(std::span(rows).subspan(begin, end - begin), panel.data(), outside.data());
    unload_panel(panel.data(), start.far_features.view().middle_rows(begin, end - begin));
    for (Index k = begin; has_outside && k < end; ++k) {
      scale_row(fit.options.scaling, fit.column_offsets, fit.far_x, k, start.far_scaled.row(k));
    }
  });
  for (const Index k : rows) {
    const VectorView features = start.far_features.row(k);
    const double target = y[fit.far_rows[k]] - fit.target_offset;
    start.residuals.push_back(target - core::dot(features, start.weights));
    start.solver_residuals.push_back(target - core::dot(features, fit.solution.weights));
    start.variances.push_back(1);
    start.factors.push_back((1 + kLeastDoubt) /
                            distance_scale(fit.options.scaling, fit.far_x.row(k)));
    if (!start.hessian) continue;
    // A test row can move an outside part without moving the weights.
    const double norm = std::sqrt(core::dot(features, start.hessian->solve(features)));
    start.norms.push_back(has_outside || std::isnan(norm) ? kInfinity : norm);
  }
}

void group_scored_rows(WalkStart& start) {
  for (Index i = 0; i < std::ssize(start.places); ++i) {
    const Index stratum = stratum_at(start.training_strata, start.places[i]);
    if (stratum == kUnscored) continue;
    std::vector<Index>& rows = start.strata[stratum];
    if (std::isfinite(start.residuals[i] * start.factors[i]) && start.ranked_copies(i) > 0)
      rows.push_back(i);
  }
}

}  // namespace

WalkStart::WalkStart(const HuberFit& fitted, VectorView y, Strata given_strata,
                     VectorView noise_scales, VectorView given_weights, const Execution& execution)
    : fit(fitted),
      problem(problem_of(fitted)),
      training_strata(given_strata.begin(), given_strata.end()),
      shift_weights(given_weights.begin(), given_weights.end()) {
  const Index n = n_fitted() + std::ssize(fit.far_rows);
  core::require_same_rows("y", std::ssize(y), "the fit", n);
  core::require_finite("y", y);
  ranking = {rows_by_stratum("training_strata", training_strata, n), shift_weights, n};
  require_noise_scales("training_noise_scales", noise_scales, n);
  const auto size = static_cast<double>(problem.features.cols);
  core::require_memory(64 * size * size + 120.0 * n + 8 * size * fit.far_x.rows(),
                       "exact Huber intervals", "use fewer rows or columns, or a split");
  places = rows_except(fit.far_rows, n);
  places.insert(places.end(), fit.far_rows.begin(), fit.far_rows.end());
  if (fit.all_rows_far) return;
  ridge = invert_curvature(problem, Vector(n_fitted(), 1.0), execution);
  if (!ridge) return;

  weights = fit.solution.weights;
  residuals = solver_residuals = fit.solution.residuals;
  slack = prediction_rounding(*this, *ridge);
  if (fit.solution.converged) finish_solving(*this, execution);
  const double doubt = ridge->doubt + (hessian ? hessian->doubt : 0);
  variances = ridge->training_norms(problem, execution);
  factors.resize(variances.size());
  for (Index i = 0; i < n_fitted(); ++i) {
    variances[i] = std::max(1 - variances[i] * variances[i], 0.0);
    factors[i] = 1 + kLeastDoubt + doubt / std::max(variances[i] - doubt, kLeastScoreVariance);
  }
  add_far_rows(*this, y, execution);
  for (Index i = 0; i < n; ++i) factors[i] /= scale_at(noise_scales, places[i]);
  group_scored_rows(*this);
}

}  // namespace leaveout::conformal
