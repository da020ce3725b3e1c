// What the two forms of form.hpp share: checks, the choice of a form, and predictions.
//
// A fit scales the columns and maps y by its options. With an intercept it then subtracts offsets,
// which are medians of y and, for the linear kernel, of the columns. The intercept absorbs them, so
// they change nothing but the rounding: data far from 0 keeps its digits.
#include "leaveout/conformal/ridge.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/features.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/ridge/lone_row.hpp"
#include "conformal/ridge/predictor.hpp"
#include "conformal/saved/rebuild.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/reserve.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

void require_options(const RidgeOptions& options, MatrixView x) {
  core::require_positive("alpha", options.alpha);
  core::require(std::isfinite(options.score_offset),
                "score_offset, saved as shift=", options.score_offset, ", must be finite");
  require_scaling(options.scaling, x);
  require_kernel(options.kernel, x.cols);
  const TargetMap& map = options.target;
  core::require(std::isfinite(map.center) && std::isfinite(map.scale) && map.scale >= 0 &&
                    map.low <= map.high,
                "the target map needs a finite center, a scale of at least 0, and low <= high");
}

bool needs_dual_form(const Kernel& kernel, MatrixView x) {
  if (kernel.type != KernelType::linear) return kernel.landmarks.rows() == 0;
  // The primal form keeps more digits, so it serves wide data too while it is cheap.
  return x.cols >= x.rows && x.cols > 512;
}

void require_room(const RidgeFit& fit, MatrixView x) {
  const Index size = fit.dual ? x.rows : Features(fit.options.kernel, true, x.cols).size();
  const char* remedy = fit.dual
                           ? "let the model tune itself, which uses landmarks, or use fewer rows"
                           : "use fewer columns";
  core::require<SizeLimitExceeded>(size <= kMostExactKernelRows, "an exact fit of ", size,
                                   fit.dual ? " rows with a kernel" : " features",
                                   " is above the limit of ", kMostExactKernelRows, "; ", remedy);
  core::require_memory(8.0 * x.rows * (x.cols + 6) + (fit.dual ? 16.0 : 64.0) * size * size,
                       "this ridge fit", remedy);
}

Vector find_offsets(const RidgeOptions& options, MatrixView x) {
  const bool shifts = options.fit_intercept && options.kernel.type == KernelType::linear;
  return shifts ? median_offsets(options.scaling, x) : Vector(x.cols);
}

Vector center_targets(RidgeFit& fit, VectorView y) {
  Vector targets = map_labels(fit.options.target, y);
  if (fit.options.fit_intercept) fit.target_offset = core::median(targets);
  const double offset = fit.target_offset;
  const double share = 1 / static_cast<double>(y.size());
  double size = 0;
  for (double& target : targets) size += share * std::abs(target -= offset);
  fit.target_size = size;
  return targets;
}

void weigh_far_rows(RidgeFit& fit, VectorView distance_scales) {
  for (Index i = 0; i < std::ssize(distance_scales); ++i) {
    if (distance_scales[i] == 1) continue;
    if (fit.noise_scales.empty())
      core::reserve_large(fit.noise_scales, std::ssize(distance_scales));
    fit.noise_scales.resize(distance_scales.size(), 1.0);
    fit.noise_scales[i] *= distance_scales[i];
    // Such a row's squares could overflow. As a test row it gets an infinite interval.
    if (distance_scales[i] == kMostDistanceScale) std::ranges::fill(fit.rows.row(i), 0.0);
  }
}

void read_rows(RidgeFit& fit, MatrixView x, const Execution& execution) {
  const Scaling& scaling = fit.options.scaling;
  Vector distance_scales = core::large_vector<double>(scaling.reach.empty() ? 0 : x.rows);
  constexpr Index kTaskRows = 4096;
  core::parallel_apart(execution, core::ceil_div(x.rows, kTaskRows), [&](Index task, int) {
    const Index begin = task * kTaskRows;
    const Index end = std::min(x.rows, begin + kTaskRows);
    scale_rows(scaling, fit.column_offsets, x, begin,
               fit.rows.view().middle_rows(begin, end - begin));
    if (distance_scales.empty()) return;
    for (Index i = begin; i < end; ++i) distance_scales[i] = distance_scale(scaling, x.row(i));
  });
  weigh_far_rows(fit, distance_scales);
}

Index feature_count(const RidgeFit& fit) {
  if (fit.dual) return fit.rows.rows();
  return Features(fit.options.kernel, fit.options.fit_intercept, fit.rows.cols()).size();
}

void require_sizes(bool agree) {
  core::require(agree, "the ridge model is damaged: its arrays disagree in size; fit it again");
}

void require_predictor(const RidgeFit& fit, MatrixView x) {
  const Index cols = fit.rows.cols();
  core::require(!fit.coefficients.empty() && cols > 0,
                "the ridge model is not fitted; call fit_ridge");
  core::require(x.cols == cols, "X has ", x.cols, " columns but the model was fitted on ", cols);
  require_options(fit.options, x);
  const Index size = feature_count(fit);
  require_sizes(size > 0 && std::ssize(fit.coefficients) == size + (fit.dual ? 1 : 0) &&
                std::ssize(fit.column_offsets) == cols);
}

void require_all_but_whitener(const RidgeFit& fit, MatrixView x) {
  require_predictor(fit, x);
  const Index n = fit.rows.rows();
  require_sizes(n > 0 && std::ssize(fit.residuals) == n &&
                std::ssize(fit.residual_variances) == n &&
                (fit.noise_scales.empty() || std::ssize(fit.noise_scales) == n));
}

void require_whitener(const RidgeFit& fit) {
  const Index size = feature_count(fit);
  require_sizes(fit.whitener.rows() == size && fit.whitener.cols() == size);
}

}  // namespace

RidgeFit fit_ridge(MatrixView x, VectorView y, const RidgeOptions& options, VectorView noise_scales,
                   const Execution& execution) {
  require_options(options, x);
  core::require(x.rows > 0 && x.cols > 0, "X has shape (", x.rows, ", ", x.cols,
                "); it needs at least one row and one column");
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  require_noise_scales("noise_scales", noise_scales, x.rows);

  RidgeFit fit{.options = options, .dual = needs_dual_form(options.kernel, x)};
  require_room(fit, x);
  fit.noise_scales.assign(noise_scales.begin(), noise_scales.end());
  fit.noise_scales_given = !noise_scales.empty();
  fit.column_offsets = find_offsets(options, x);
  fit.rows = Matrix::uninitialized(x.rows, x.cols);
  const bool reads_later =
      !fit.dual && options.kernel.type == KernelType::linear && options.scaling.reach.empty();
  if (!reads_later) read_rows(fit, x, execution);
  const Vector targets = center_targets(fit, y);
  fit.residuals = core::large_vector<double>(x.rows);
  fit.residual_variances = core::large_vector<double>(x.rows);
  if (fit.dual) {
    solve_dual(fit, targets, execution);
  } else {
    solve_primal(fit, targets, reads_later ? x : MatrixView(), execution);
  }
  core::require(core::all_finite(fit.residuals) && core::all_finite(fit.residual_variances) &&
                    core::all_finite(fit.coefficients),
                "the fit overflows; divide y and the largest columns of X by a constant");
  return fit;
}

void rebuild(RidgeFit& fit, const Execution& execution) {
  if (is_predictor(fit)) return require_predictor(fit, fit.rows);
  require_all_but_whitener(fit, fit.rows);
  require_noise_scales("noise_scales", fit.noise_scales, fit.rows.rows());
  if (fit.dual && fit.whitener.rows() == 0) {
    require_room(fit, fit.rows);
    set_dual_whitener(fit, execution);
  }
  require_whitener(fit);
}

void require_ridge(const RidgeFit& fit, MatrixView x) {
  require_all_but_whitener(fit, x);
  require_whitener(fit);
}

std::unique_ptr<RidgeForm> checked_form(const RidgeFit& fit, MatrixView x) {
  require_ridge(fit, x);
  return fit.dual ? dual_form(fit) : primal_form(fit);
}

MatrixView scale_rows(const RidgeFit& fit, MatrixView x, Index first, Index count, Matrix& buffer) {
  const View<double> scaled = buffer.view().middle_rows(0, count);
  scale_rows(fit.options.scaling, fit.column_offsets, x, first, scaled);
  return scaled;
}

Vector leave_one_out_predictions(const RidgeFit& fit, VectorView y) {
  require_ridge(fit, fit.rows);
  core::require_same_rows("y", std::ssize(y), "the fit", fit.rows.rows());
  const TargetMap& map = fit.options.target;
  Vector predictions(y.size(), map.inverse(fit.target_offset));
  for (Index i = 0; i < std::ssize(y); ++i) {
    if (fit.residual_variances[i] < kLeastVariance) continue;
    // Leaving a row out divides its residual by 1 − h.
    const double error =
        scale_at(fit.noise_scales, i) * fit.residuals[i] / fit.residual_variances[i];
    predictions[i] = map.inverse(map.forward(y[i]) - error);
  }
  return predictions;
}

LinearModel linear_model(const RidgeFit& fit) {
  require_ridge(fit, fit.rows);
  core::require(fit.options.kernel.type == KernelType::linear,
                "only a fit with the linear kernel has coefficients");
  const Vector& solution = fit.coefficients;
  LinearModel model{.intercept = fit.target_offset};
  if (fit.dual) {
    model.coefficients = core::transpose_times(fit.rows, solution);
    model.intercept += solution.back();
  } else {
    model.coefficients.assign(solution.end() - fit.rows.cols(), solution.end());
    if (fit.options.fit_intercept) model.intercept += solution.front();
  }
  model.intercept -= core::dot(model.coefficients, fit.column_offsets);
  return unscale(std::move(model), fit.options.scaling);
}

RidgeFit predictor_of(const RidgeFit& fit) {
  require_predictor(fit, fit.rows);
  RidgeFit predictor;
  predictor.options = fit.options;
  predictor.dual = fit.dual;
  predictor.rows = fit.dual ? fit.rows : Matrix(0, fit.rows.cols());
  predictor.column_offsets = fit.column_offsets;
  predictor.target_offset = fit.target_offset;
  predictor.coefficients = fit.coefficients;
  return predictor;
}

Vector predict(const RidgeFit& fit, MatrixView x, const Execution& execution) {
  (is_predictor(fit) ? require_predictor : require_ridge)(fit, x);
  Vector predictions(x.rows);
  const auto write = [&](Index row, double mapped) {
    predictions[row] = fit.options.target.inverse(mapped + fit.target_offset);
    core::require(!std::isnan(predictions[row]), "the prediction for row ", row,
                  " of X overflows; its values are far beyond the training rows'");
  };
  if (takes_rows_alone(fit, x.rows)) {
    Matrix scaled(1, x.cols);
    for (Index j = 0; j < x.rows; ++j) {
      write(j, predict_lone_row(fit, scale_rows(fit, x, j, 1, scaled).row(0)));
    }
    core::checkpoint(execution);
    return predictions;
  }
  const auto form = fit.dual ? dual_form(fit) : primal_form(fit);
  const auto pass = [&](Index begin, Index end, int) {
    RidgePanel panel = form->make_panel();
    Matrix scaled(kPanel, x.cols);
    for (Index first = begin; first < end; first += kPanel) {
      const Index count = std::min(kPanel, end - first);
      form->predict(scale_rows(fit, x, first, count, scaled), panel);
      for (Index j = 0; j < count; ++j) write(first + j, panel.predictions[j]);
    }
  };
  core::parallel_blocks(execution, x.rows, form->size() > 1000 ? kPanel : 32 * kPanel, pass);
  return predictions;
}

}  // namespace leaveout::conformal
