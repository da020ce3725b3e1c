// Turns each kernel into explicit features with a plain ridge penalty, which is all that the solver
// and the bounds know. problem.hpp defines the words.
//
//   linear     The features are the scaled columns.
//   landmarks  The raw features are the kernel's values at the landmarks. The whitener, which is
//   the
//              inverse Cholesky factor of their penalty matrix, turns them into the features.
//   dual       Every training row is a landmark. Their features are then the rows of the Cholesky
//              factor of the kernel matrix. A test row also has a part outside their span.
#include "leaveout/conformal/huber.hpp"

#include <cmath>

#include "conformal/features/features.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/huber/problem.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/saved/rebuild.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

// See HuberProblem::nugget.
constexpr double kNugget = 1e-9;

bool is_linear(const HuberOptions& options) { return options.kernel.type == KernelType::linear; }
bool is_dual(const HuberOptions& options) {
  return !is_linear(options) && options.kernel.landmarks.rows() == 0;
}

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

Index feature_count(const HuberOptions& options, Index n_training, Index cols) {
  if (is_dual(options)) return n_training + (options.fit_intercept ? 1 : 0);
  return Features(options.kernel, options.fit_intercept, cols).size();
}

// A fit's features for the rows of x. Both must outlive it.
class FeatureMap {
 public:
  FeatureMap(const HuberFit& fit, MatrixView x)
      : fit_(fit),
        x_(x),
        explicit_(fit.options.kernel, fit.options.fit_intercept, x.cols),
        dual_(fit.options.kernel, fit.rows) {}

  // Before whitening: the intercept's 1, and then columns or kernel values. Returns the scaled
  // rows.
  Matrix fill_raw(std::span<const Index> rows, double* panel) const {
    Matrix scaled(std::ssize(rows), x_.cols);
    for (Index j = 0; j < scaled.rows(); ++j) {
      scale_row(fit_.options.scaling, fit_.column_offsets, x_, rows[j], scaled.row(j));
    }
    if (!is_dual(fit_.options)) {
      explicit_.fill_panel(scaled, panel);
      return scaled;
    }
    const Index ones = fit_.options.fit_intercept ? kPanel : 0;
    std::fill_n(panel, ones, 1.0);
    Matrix columns(x_.cols, kPanel);
    load_panel(scaled, columns.data());
    dual_.against_panel(columns.data(), panel + ones);
    return scaled;
  }

  // A PanelSource.
  void operator()(std::span<const Index> rows, double* panel, double* outside) const {
    std::fill_n(outside, kPanel, 0.0);
    const Index size = fit_.whitener.rows();
    Matrix raw(size, kPanel);
    const Matrix scaled = fill_raw(rows, size == 0 ? panel : raw.data());
    if (size == 0) return;
    kernels::tiles().product(fit_.whitener.data(), size, size, size, true, raw.data(), kPanel,
                             panel);
    if (!is_dual(fit_.options)) return;
    const Index n = fit_.rows.rows();
    kernels::panels().squared_norms(panel + (size - n) * kPanel, n, outside);
    for (Index j = 0; j < scaled.rows(); ++j) {
      const double self = dual_.self(scaled.row(j));
      outside[j] = std::max(self - outside[j], 0.0) + kNugget * self;
    }
  }

 private:
  const HuberFit& fit_;
  MatrixView x_;
  Features explicit_;
  KernelValues dual_;
};

// The rows of the kernel matrix's Cholesky factor are features with that kernel as inner product.
void factorise_kernel(HuberFit& fit, const Execution& execution) {
  const Index n = fit.rows.rows();
  const Index first = fit.options.fit_intercept ? 1 : 0;
  fit.features = Matrix::uninitialized(n, first + n);
  Matrix factor = KernelValues(fit.options.kernel, fit.rows).against(fit.rows, execution);
  for (Index i = 0; i < n; ++i) factor(i, i) *= 1 + kNugget;
  core::require(core::cholesky(factor, execution),
                "the kernel overflows; standardise X or raise length_scale");
  Matrix root = core::identity(fit.features.cols());
  for (Index i = 0; i < n; ++i) {
    fit.features(i, 0) = 1;
    std::ranges::copy(factor.row(i), fit.features.row(i).begin() + first);
    std::ranges::copy(factor.row(i), root.row(first + i).begin() + first);
  }
  fit.whitener = invert_lower(root, execution);
}

void set_dual_features(HuberFit& fit, MatrixView x, const Execution& execution) {
  fit.rows = apply_scaling(fit.options.scaling, x);
  factorise_kernel(fit, execution);
}

void set_linear_features(HuberFit& fit, MatrixView x, const Execution& execution) {
  const Index first = fit.options.fit_intercept ? 1 : 0;
  fit.features = Matrix::uninitialized(x.rows, first + x.cols);
  if (first > 0) fit.column_offsets = median_offsets(fit.options.scaling, x);
  core::parallel_blocks(execution, x.rows, 4096, [&](Index begin, Index end, int) {
    for (Index i = begin; i < end; ++i) {
      fit.features(i, 0) = 1;
      scale_row(fit.options.scaling, fit.column_offsets, x, i, fit.features.row(i).subspan(first));
    }
  });
}

void set_landmark_whitener(HuberFit& fit, const Execution& execution) {
  const Features features(fit.options.kernel, fit.options.fit_intercept,
                          std::ssize(fit.column_offsets));
  fit.whitener = invert_lower(features.penalty_root(execution), execution);
}

void set_landmark_features(HuberFit& fit, MatrixView x, const Execution& execution) {
  set_landmark_whitener(fit, execution);
  const Index size = fit.whitener.rows();
  fit.features = Matrix::uninitialized(x.rows, size);
  const FeatureMap map(fit, x);
  const std::vector<Index> rows = all_rows(x.rows);
  core::parallel_blocks(execution, x.rows, kPanel, [&](Index begin, Index end, int) {
    Matrix panel(size, kPanel);
    std::array<double, kPanel> outside{};
    map(std::span(rows).subspan(begin, end - begin), panel.data(), outside.data());
    unload_panel(panel.data(), fit.features.view().middle_rows(begin, end - begin));
  });
}

void require_room(const HuberOptions& options, Index rows, Index cols) {
  const Index size = feature_count(options, rows, cols);
  const Index counted = size - (options.fit_intercept ? 1 : 0);
  const char* remedy = is_dual(options)
                           ? "let the model tune itself, which uses landmarks, or use fewer rows"
                           : "use fewer columns or rows";
  core::require<SizeLimitExceeded>(counted <= kMostHuberFeatures, "a Huber fit of ", counted,
                                   is_dual(options) ? " rows with a kernel" : " features",
                                   " is above the limit of ", kMostHuberFeatures, "; ", remedy);
  core::require_memory(8.0 * rows * (size + 8) + 96.0 * size * size, "this Huber fit", remedy);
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
  const Index size = feature_count(fit.options, n, cols);
  require_sizes(at.metric.rows() == size && at.metric.cols() == size &&
                std::ssize(at.weights) == size && std::ssize(at.gradient) == size &&
                std::ssize(at.metric_norms) == n && std::ssize(at.plain_norms) == n &&
                fit.rows.rows() == (is_dual(fit.options) ? n : 0) &&
                fit.rows.cols() == (is_dual(fit.options) ? cols : 0));
}

void require_fit(const HuberFit& fit, HuberBound bound, MatrixView x) {
  require_solution(fit, bound, x);
  const Index size = std::ssize(fit.solution.weights);
  const Index whitened = is_linear(fit.options) ? 0 : size;
  require_sizes(fit.features.rows() == std::ssize(fit.solution.residuals) &&
                fit.features.cols() == size && fit.whitener.rows() == whitened &&
                fit.whitener.cols() == whitened);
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
  require_room(options, x.rows, x.cols);

  HuberFit fit{.options = options};
  fit.column_offsets.resize(x.cols);
  fit.target_offset = options.fit_intercept ? core::median(y) : 0;
  (is_linear(options) ? set_linear_features
   : is_dual(options) ? set_dual_features
                      : set_landmark_features)(fit, x, execution);
  const Vector targets = residuals_of(y, Vector(y.size(), fit.target_offset));
  fit.solution = solve_huber(problem_of(fit), targets, {}, options.max_iterations, execution);
  return fit;
}

void rebuild(HuberFit& fit, const Execution& execution) {
  const MatrixView no_rows(nullptr, 0, std::ssize(fit.column_offsets));
  require_solution(fit, fit.options.bound, no_rows);
  if (!is_linear(fit.options) && fit.whitener.rows() == 0) {
    require_room(fit.options, std::ssize(fit.solution.residuals), no_rows.cols);
    (is_dual(fit.options) ? factorise_kernel : set_landmark_whitener)(fit, execution);
  }
  require_fit(fit, fit.options.bound, no_rows);
}

Vector predict(const HuberFit& fit, MatrixView x, const Execution& execution) {
  require_fit(fit, fit.options.bound, x);
  const bool linear = is_linear(fit.options);
  const Vector& weights = fit.solution.weights;
  const Vector coefficients = linear ? weights : core::transpose_times(fit.whitener, weights);
  const Index size = std::ssize(weights);
  const FeatureMap map(fit, x);
  const std::vector<Index> rows = all_rows(linear ? 0 : x.rows);
  Vector predictions(x.rows);
  core::parallel_blocks(
      execution, x.rows, linear ? 4096 : kPanel, [&](Index begin, Index end, int) {
        Matrix raw(linear ? 1 : end - begin, size, 1.0);
        if (!linear) {
          Matrix panel(size, kPanel);
          map.fill_raw(std::span(rows).subspan(begin, end - begin), panel.data());
          unload_panel(panel.data(), raw);
        }
        for (Index j = begin; j < end; ++j) {
          if (linear)
            scale_row(fit.options.scaling, fit.column_offsets, x, j, raw.row(0).last(x.cols));
          predictions[j] =
              fit.target_offset + core::dot(raw.row(linear ? 0 : j - begin), coefficients);
          core::require(std::isfinite(predictions[j]), "the prediction for row ", j,
                        " of X overflows; its values are far beyond the training rows'");
        }
      });
  return predictions;
}

LinearModel linear_model(const HuberFit& fit) {
  const Index cols = std::ssize(fit.column_offsets);
  require_fit(fit, fit.options.bound, {nullptr, 0, cols});
  core::require(is_linear(fit.options), "only a fit with the linear kernel has coefficients");
  const Vector& weights = fit.solution.weights;
  LinearModel model{Vector(weights.end() - cols, weights.end()), fit.target_offset};
  if (fit.options.fit_intercept) model.intercept += weights.front();
  model.intercept -= core::dot(model.coefficients, fit.column_offsets);
  return unscale(std::move(model), fit.options.scaling);
}

std::vector<StabilityBound> stability_bounds(const HuberFit& fit, MatrixView x, HuberBound bound,
                                             const Execution& execution) {
  require_fit(fit, bound, x);
  const FeatureMap map(fit, x);
  return huber_bounds(problem_of(fit), fit.solution, bound, std::cref(map), x.rows, 1, execution);
}

std::vector<StabilityBound> stability_bounds(const HuberFit& fit, MatrixView x,
                                             const Execution& execution) {
  return stability_bounds(fit, x, fit.options.bound, execution);
}

}  // namespace leaveout::conformal
