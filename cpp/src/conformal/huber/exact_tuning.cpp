// Chooses a Huber model's kernel, alpha and ε on the pilot, for exact intervals.
//
// These intervals pay for no bound, so the most accurate model is wanted. Ridge's tuner finds it on
// clean labels, but would take wild ones for noise and smooth far too much. So it first sees the
// labels clipped. A Huber fit with its choice then shows which labels are wild, and it is run again
// without them. All of this sees only the pilot, so its errors cost width and never coverage.
#include "conformal/huber/tuning_steps.hpp"
#include "conformal/huber/walk_start.hpp"
#include "conformal/tuning/ridge.hpp"
#include "conformal/tuning/width.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "leaveout/conformal/exact_huber.hpp"

namespace leaveout::conformal {
namespace {

constexpr int kMostRetunings = 2;
constexpr Index kSolverSteps = 30;

Pilot with_rows(Pilot pilot, std::span<const Index> rows) {
  pilot.x = core::gather_rows(pilot.x, rows);
  pilot.y = core::gather<double>(pilot.y, rows);
  return pilot;
}

struct PilotScores {
  Vector sizes;
  double spread = 0;
};

// The scores of the whole pilot under this kernel and alpha, with ε matched to their spread unless
// it is given. Empty if the fit overflows.
std::optional<PilotScores> score_pilot(const Pilot& pilot, VectorView clipped, HuberOptions options,
                                       std::optional<double> epsilon, double least_spread,
                                       const Execution& execution) {
  options.max_iterations = 0;
  options.scaling.reach.clear();
  const HuberFit fit = fit_huber(pilot.x, pilot.y, options, execution);
  HuberProblem problem = problem_of(fit);
  const Index n = pilot.x.rows();
  const std::optional<Inverse> ridge = invert_curvature(problem, Vector(n, 1.0), execution);
  if (!ridge) return std::nullopt;
  const Vector norms = ridge->training_norms(problem, execution);
  PilotScores scores{Vector(n)};
  const auto rescore = [&](VectorView residuals, double limit) {
    for (Index i = 0; i < n; ++i) {
      const double stretch = stretch_of(1 - norms[i] * norms[i]);
      scores.sizes[i] = std::abs(signed_score(residuals[i], limit, stretch, 1 / stretch));
    }
    if (!core::all_finite(scores.sizes)) return false;
    scores.spread = std::max(robust_spread(scores.sizes, 0, 0), least_spread);
    return true;
  };

  const Vector offsets(n, fit.target_offset);
  const Vector tame = residuals_of(clipped, offsets);
  Vector weights = ridge->solve(core::transpose_times(problem.features, tame));
  if (!rescore(residuals_of(tame, core::times(problem.features, weights)),
               std::numeric_limits<double>::max())) {
    return std::nullopt;
  }
  const Vector targets = residuals_of(pilot.y, offsets);
  for (int round = 0; round < (epsilon ? 1 : 2); ++round) {
    problem.epsilon = epsilon.value_or(scores.spread);
    HuberSolution solution = solve_huber(problem, targets, weights, kSolverSteps, execution);
    if (!rescore(solution.residuals, problem.epsilon)) return std::nullopt;
    weights = std::move(solution.weights);
  }
  return scores;
}

// Whether the rows that became wild or tame would change the variance that tuning sees by a tenth.
bool is_worth_retuning(const PilotScores& scores, const std::vector<bool>& tuned_on) {
  double change = 0;
  for (Index i = 0; i < std::ssize(tuned_on); ++i) {
    const double size = scores.sizes[i] / scores.spread;
    if ((size <= kWildSpreads) != tuned_on[i]) change += size * size;
  }
  return change > 0.1 * std::ssize(tuned_on);
}

}  // namespace

HuberOptions tune_exact_huber(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                              const HuberTuningOptions& options, const Execution& execution) {
  require_pilot(x_pilot, y_pilot, options.model);
  core::require_count("n_samples", n_samples, 1, Index{1} << 53);
  if (options.epsilon) core::require_positive("epsilon", *options.epsilon);
  const Pilot pilot = prepare_pilot(x_pilot, y_pilot, options.model.variables);
  const Index n = pilot.x.rows();
  const double spread = label_spread(pilot.y);
  const Pilot clipped = with_clipped_labels(pilot);
  HuberOptions model = options_from_ridge(clipped, options, execution);
  add_landmarks(model, pilot.x, n_samples);

  double noise = spread;
  std::vector<bool> tuned_on(n, true);
  for (int round = 0; n >= kLeastRowsToCompareWidths; ++round) {
    const std::optional<PilotScores> scores =
        score_pilot(pilot, clipped.y, model, options.epsilon, 1e-6 * spread, execution);
    if (!scores) break;
    noise = scores->spread;
    if (round == kMostRetunings || !is_worth_retuning(*scores, tuned_on)) break;
    std::vector<Index> kept;
    for (Index i = 0; i < n; ++i) {
      tuned_on[i] = scores->sizes[i] / noise <= kWildSpreads;
      if (tuned_on[i]) kept.push_back(i);
    }
    model = options_from_ridge(with_rows(pilot, kept), options, execution);
    add_landmarks(model, pilot.x, n_samples);
  }
  model.epsilon = options.epsilon.value_or(kUsualEpsilon * noise);
  model.scaling = pilot.widen(std::move(model.scaling));
  model.kernel = pilot.widen(std::move(model.kernel));
  return model;
}

}  // namespace leaveout::conformal
