// Fits, checks and predicts. feature_map.hpp supplies the features, and solver.cpp the weights.
#include "leaveout/conformal/huber.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/huber/bound_blocks.hpp"
#include "conformal/huber/feature_map.hpp"
#include "conformal/huber/problem.hpp"
#include "conformal/ridge/predictor.hpp"
#include "conformal/saved/rebuild.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/reserve.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

void require_options(const HuberOptions& options, HuberBound bound, MatrixView x) {
  core::require_positive("alpha", options.alpha);
  core::require_positive("epsilon", options.epsilon);
  core::require_count("max_iterations", options.max_iterations, 0, kMostHuberIterations);
  core::require(bound == HuberBound::curvature || !options.fit_intercept,
                "the published bound needs every coefficient penalised; set fit_intercept to "
                "false, or use the curvature bound");
  require_scaling(options.scaling, x);
  require_kernel(options.kernel, x.cols);
}

void require_room(const HuberOptions& options, Index rows, Index cols, bool row_space) {
  const Index size = feature_count(options, rows, cols);
  const Index counted = size - (options.fit_intercept ? 1 : 0);
  const char* remedy = is_dual(options)
                           ? "let the model tune itself, which uses landmarks, or use fewer rows"
                           : "use fewer columns or rows";
  core::require<SizeLimitExceeded>(counted <= kMostHuberFeatures, "a Huber fit of ", counted,
                                   is_dual(options) ? " rows with a kernel" : " features",
                                   " is above the limit of ", kMostHuberFeatures, "; ", remedy);
  const Index solved = row_space ? rows + 1 : size;
  core::require_memory((row_space ? 24.0 : 8.0) * rows * (size + 8) + 96.0 * solved * solved,
                       "this Huber fit", remedy);
}

void require_sizes(bool agree) {
  core::require(agree, "the Huber model is damaged: its arrays disagree in size; fit it again");
}

// Checks all but the features and the whitener, which a saved fit may lack.
void require_solution(const HuberFit& fit, HuberBound bound, MatrixView x) {
  const HuberSolution& at = fit.solution;
  const Index n = std::ssize(at.residuals);
  const Index cols = std::ssize(fit.column_offsets);
  core::require(n > 0 && cols > 0, "the Huber model is not fitted; call fit_huber");
  core::require(x.cols == cols, "X has ", x.cols, " columns but the model was fitted on ", cols);
  require_options(fit.options, bound, x);
  require_far_rows(fit.far_rows, n + std::ssize(fit.far_rows));
  require_sizes(fit.far_x.rows() == std::ssize(fit.far_rows) &&
                (fit.far_rows.empty() || fit.far_x.cols() == cols));
  const bool keeps_rows = is_dual(fit.options) || (in_row_space(fit) && cols > n);
  const Index size = feature_count(fit.options, n, in_row_space(fit) ? n : cols);
  require_sizes(at.metric.rows() == size && at.metric.cols() == size &&
                std::ssize(at.weights) == size && std::ssize(at.gradient) == size &&
                std::ssize(at.metric_norms) == n && std::ssize(at.plain_norms) == n &&
                fit.rows.rows() == (keeps_rows ? n : 0) &&
                fit.rows.cols() == (keeps_rows ? cols : 0));
}

void require_fit(const HuberFit& fit, HuberBound bound, MatrixView x) {
  require_solution(fit, bound, x);
  const Index size = std::ssize(fit.solution.weights);
  const Index raw_size = feature_count(fit.options, fit.features.rows(), x.cols);
  require_sizes(fit.features.rows() == std::ssize(fit.solution.residuals) &&
                fit.features.cols() == size &&
                fit.whitener.rows() == (is_whitened(fit) ? size : 0) &&
                fit.whitener.cols() == (is_whitened(fit) ? raw_size : 0));
}

HuberFit fit_all_rows(MatrixView x, VectorView y, const HuberOptions& options,
                      const Execution& execution) {
  const bool wide = is_wide(options, x.rows, x.cols);
  require_room(options, x.rows, x.cols, wide);

  HuberFit fit{.options = options};
  fit.column_offsets.resize(x.cols);
  fit.target_offset = options.fit_intercept ? core::median(y) : 0;
  set_features(fit, x, execution);
  if (wide && !in_row_space(fit)) require_room(options, x.rows, x.cols, false);
  Vector targets = core::large_copy(y);
  for (double& target : targets) target -= fit.target_offset;
  fit.solution = solve_huber(problem_of(fit), targets, {}, options.max_iterations, execution);
  return fit;
}

// The far rows' factors come last, and go back to their places among the training rows.
Vector place_far_rows(const HuberFit& fit, Vector factors) {
  if (fit.all_rows_far) std::ranges::fill(factors, kInfinity);
  if (fit.far_rows.empty()) return factors;
  const Vector far(factors.end() - std::ssize(fit.far_rows), factors.end());
  auto end = factors.end();
  for (Index k = std::ssize(far) - 1; k >= 0; --k) {
    // The fitted rows after far row k move up by k + 1 places.
    const auto place = factors.begin() + fit.far_rows[k];
    std::copy_backward(place - k, end - k - 1, end);
    *place = far[k];
    end = place;
  }
  return factors;
}

// The positions of these training rows when the far ones come last.
std::vector<Index> with_far_rows_last(const HuberFit& fit, std::span<const Index> rows) {
  std::vector<Index> positions;
  positions.reserve(rows.size());
  for (const Index row : rows) {
    const auto next = std::ranges::lower_bound(fit.far_rows, row);
    const Index earlier = next - fit.far_rows.begin();
    const bool is_far = next != fit.far_rows.end() && *next == row;
    positions.push_back(is_far ? fit.features.rows() + earlier : row - earlier);
  }
  return positions;
}

}  // namespace

HuberProblem problem_of(const HuberFit& fit) {
  const HuberOptions& options = fit.options;
  return {fit.features, options.fit_intercept ? 1 : 0, options.alpha, options.epsilon,
          is_dual(options) ? kNugget : 0};
}

HuberFit fit_huber(MatrixView x, VectorView y, const HuberOptions& options,
                   const Execution& execution) {
  require_options(options, options.bound, x);
  core::require(x.rows > 0 && x.cols > 0, "X has shape (", x.rows, ", ", x.cols,
                "); it needs at least one row and one column");
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  std::vector<Index> far_rows = find_far_rows(options.scaling, x, execution);
  if (far_rows.empty()) return fit_all_rows(x, y, options, execution);
  core::require_no_infinity("X", x);
  const std::vector<Index> near = rows_except(far_rows, x.rows);
  if (near.empty()) {
    HuberFit fit = fit_all_rows(x, y, options, execution);
    fit.all_rows_far = true;
    return fit;
  }
  HuberFit fit =
      fit_all_rows(core::gather_rows(x, near), core::gather<double>(y, near), options, execution);
  fit.far_x = core::gather_rows(x, far_rows);
  fit.far_rows = std::move(far_rows);
  return fit;
}

void rebuild(HuberFit& fit, const Execution& execution) {
  const MatrixView no_rows(nullptr, 0, std::ssize(fit.column_offsets));
  require_solution(fit, fit.options.bound, no_rows);
  if (is_whitened(fit) && fit.whitener.rows() == 0) {
    require_room(fit.options, std::ssize(fit.solution.residuals), no_rows.cols, in_row_space(fit));
    refactorise(fit, execution);
  }
  require_fit(fit, fit.options.bound, no_rows);
}

Vector predict(const HuberFit& fit, MatrixView x, const Execution& execution) {
  require_fit(fit, fit.options.bound, x);
  Vector predictions = core::large_vector<double>(x.rows);
  const FeatureMap map(fit, x, predictions);
  const auto pass = [&](Index begin, Index end, int) {
    std::array<Index, kPanel> rows{};
    for (Index first = begin; first < end; first += kPanel) {
      std::iota(rows.begin(), rows.end(), first);
      map.predict(std::span(rows).first(std::min(kPanel, end - first)));
    }
  };
  core::parallel_blocks(execution, x.rows, is_linear(fit.options) ? 4096 : kPanel, pass);
  return predictions;
}

RidgeFit predictor_of(const HuberFit& fit) {
  const Index cols = std::ssize(fit.column_offsets);
  require_fit(fit, fit.options.bound, {nullptr, 0, cols});
  RidgeFit predictor;
  predictor.options.fit_intercept = fit.options.fit_intercept;
  predictor.options.kernel = fit.options.kernel;
  predictor.options.scaling = fit.options.scaling;
  predictor.dual = is_dual(fit.options);
  predictor.rows = predictor.dual ? fit.rows : Matrix(0, cols);
  predictor.column_offsets = fit.column_offsets;
  predictor.target_offset = fit.target_offset;
  Vector& weights = predictor.coefficients = raw_weights(fit);
  if (predictor.dual) {
    // The dual form of ridge always has an intercept, and has it last.
    if (!fit.options.fit_intercept) weights.insert(weights.begin(), 0.0);
    std::rotate(weights.begin(), weights.begin() + 1, weights.end());
  }
  return predictor;
}

LinearModel linear_model(const HuberFit& fit) {
  const Index cols = std::ssize(fit.column_offsets);
  require_fit(fit, fit.options.bound, {nullptr, 0, cols});
  core::require(is_linear(fit.options), "only a fit with the linear kernel has coefficients");
  const Vector weights = raw_weights(fit);
  LinearModel model{Vector(weights.end() - cols, weights.end()), fit.target_offset};
  if (fit.options.fit_intercept) model.intercept += weights.front();
  model.intercept -= core::dot(model.coefficients, fit.column_offsets);
  return unscale(std::move(model), fit.options.scaling);
}

void visit_bounds(const HuberFit& fit, MatrixView x, HuberBound bound, const Execution& execution,
                  const KeptBounds& kept, const BlockSink& sink, std::span<double> predictions) {
  require_fit(fit, bound, x);
  const FeatureMap map(fit, x, predictions);
  std::optional<FeatureMap> far;
  Bystanders bystanders;
  if (!fit.far_rows.empty())
    bystanders = {{std::cref(far.emplace(fit, fit.far_x))}, fit.far_x.rows()};
  const auto place = [&](Index number, StabilityBound block, const TrainFactors& train) {
    if (fit.all_rows_far) std::ranges::fill(block.own, kInfinity);
    const auto all = [&] { return place_far_rows(fit, train.all()); };
    if (!train.of || fit.all_rows_far) return sink(number, std::move(block), {all});
    const auto at_most = [&] { return place_far_rows(fit, train.at_most()); };
    const auto of = [&](std::span<const Index> rows) {
      return train.of(with_far_rows_last(fit, rows));
    };
    sink(number, std::move(block), {all, of, at_most});
  };
  visit_bounds(problem_of(fit), fit.solution, bound, {std::cref(map), x}, x.rows, 1, execution,
               bystanders, kept, place);
}

std::vector<StabilityBound> stability_bounds(const HuberFit& fit, MatrixView x, HuberBound bound,
                                             const Execution& execution) {
  std::vector<StabilityBound> bounds;
  visit_bounds(fit, x, bound, execution, *keep_bounds(0), collect_in(bounds));
  return bounds;
}

std::vector<StabilityBound> stability_bounds(const HuberFit& fit, MatrixView x,
                                             const Execution& execution) {
  return stability_bounds(fit, x, fit.options.bound, execution);
}

}  // namespace leaveout::conformal
