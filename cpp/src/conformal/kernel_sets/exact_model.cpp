// Adding a test row with the trial label y borders C by one row and column. With the update's ŷ, u
// and s, and the one-hot vector e_y, row i's entries of A and B become
//
//   A_ii + u_i²/s   and   B_i + u_i·(ŷ − e_y)/s.
//
// So its leave-one-out residual r_i = B_i/A_ii moves by w_i·(ŷ − e_y − u_i·r_i), where
// w_i = u_i/(s·A_ii + u_i²). The trial label changes one coordinate only, so one pass over the
// classes gives the row's score for all trial labels. The test row's own prediction is ŷ.
//
// The scored rows come last, so their part of u = L⁻ᵀ·L⁻¹·k needs only the last block of L twice.
#include "conformal/kernel_sets/exact_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "conformal/calibration/strata.hpp"
#include "conformal/kernel_sets/link.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

ExactRows checked(ExactRows rows) {
  require_class_kernel(rows.kernel);
  const Index n = std::ssize(rows.labels);
  const auto is_class = [&](Index label) { return label >= 0 && label < rows.n_classes; };
  core::require(n > 0 && n <= kMostExactKernelRows && rows.points.values.rows() == n &&
                    rows.points.values.cols() == rows.kernel.map.size() &&
                    std::ssize(rows.points.noise_scales) == n && rows.n_unscored >= 0 &&
                    rows.n_unscored <= n && std::ranges::all_of(rows.labels, is_class),
                "the classifier is damaged in its rows; fit it again");
  core::require_finite("the classifier's rows", rows.points.values);
  require_noise_scales("the classifier's noise", rows.points.noise_scales, n);
  const double n_scored = static_cast<double>(n - rows.n_unscored);
  core::require_memory(
      8.0 * n * (static_cast<double>(rows.n_classes) + n) + 8 * n_scored * n_scored,
      "the exact classifier", "use the local method");
  return rows;
}

}  // namespace

Vector odds_scores(VectorView prediction, double sharpness) {
  Vector weights(prediction.begin(), prediction.end());
  for (double& value : weights) value = class_weight(value, sharpness);
  Vector scores(weights.size());
  sum_others(weights, scores);
  for (Index k = 0; k < std::ssize(scores); ++k) scores[k] = std::log(scores[k] / weights[k]);
  return scores;
}

ExactModel::ExactModel(ExactRows rows, const Execution& execution)
    : rows_(checked(std::move(rows))),
      kernel_(rows_.kernel.covariance.kernel, rows_.points.values) {
  core::checkpoint(execution, "fitting", 0, 3);
  factor(execution);
  core::checkpoint(execution, "fitting", 1, 3);
  coefficients_ = Matrix(rows_.n_classes, lower_.rows());
  std::vector<Index> counts(rows_.n_classes);
  for (Index i = 0; i < lower_.rows(); ++i) {
    coefficients_(rows_.labels[i], i) = 1;
    ++counts[rows_.labels[i]];
  }
  core::solve_lower(lower_, coefficients_, execution);
  core::solve_upper(lower_, coefficients_, execution);
  for (Index label = 0; label < rows_.n_classes; ++label) {
    if (counts[label] == 1) lone_classes_.push_back(label);
  }
  core::checkpoint(execution, "fitting", 2, 3);
  describe_scored_rows(execution);
  core::checkpoint(execution, "fitting", 3, 3);
}

void ExactModel::factor(const Execution& execution) {
  const Covariance& covariance = rows_.kernel.covariance;
  lower_ = kernel_.against(rows_.points.values, execution);
  for (Index i = 0; i < lower_.rows(); ++i) {
    for (double& value : lower_.row(i).first(i + 1)) value += covariance.constant;
    const double noise = covariance.alpha * std::pow(rows_.points.noise_scales[i], 2);
    lower_(i, i) += noise;
    stiffness_ = std::max(stiffness_, lower_(i, i) / noise);
  }
  core::require(core::cholesky(lower_, execution),
                "the classifier's kernel matrix cannot be factored; rescale X, or drop its wildest "
                "rows");
}

MatrixView ExactModel::scored_factor() const {
  const Index size = lower_.rows() - rows_.n_unscored;
  if (size == 0) return {};
  return lower_.view().block(rows_.n_unscored, rows_.n_unscored, size, size);
}

void ExactModel::describe_scored_rows(const Execution& execution) {
  const Matrix upper = core::inverse_transpose(scored_factor(), execution);
  Vector prediction(rows_.n_classes);
  for (Index k = 0; k < upper.rows(); ++k) {
    const Index row = rows_.n_unscored + k;
    const Index label = rows_.labels[row];
    Scored& found =
        scored_.emplace_back(Scored{core::dot(upper.row(k), upper.row(k)), 0, kInfinity});
    for (Index c = 0; c < rows_.n_classes; ++c) {
      const double residual = coefficients_(c, row) / found.diagonal;
      found.residual = std::max(found.residual, std::abs(residual));
      prediction[c] = (c == label ? 1 : 0) - residual;
    }
    if (std::ranges::binary_search(lone_classes_, label)) continue;
    found.score = odds_scores(prediction, rows_.kernel.sharpness)[label];
  }
}

void ExactModel::predict_panel(MatrixView points, View<double> predictions,
                               View<double> values) const {
  const Index n = lower_.rows();
  Matrix panel = Matrix::uninitialized(points.cols, kPanel);
  load_panel(points, panel.data());
  Matrix against = Matrix::uninitialized(n, kPanel);
  kernel_.against_panel(panel.data(), against.data());
  const double constant = rows_.kernel.covariance.constant;
  for (double& value : std::span(against.data(), n * kPanel)) value += constant;
  Matrix sums = Matrix::uninitialized(rows_.n_classes, kPanel);
  kernels::tiles().product(coefficients_.data(), n, sums.rows(), n, false, against.data(), kPanel,
                           sums.data());
  unload_panel(sums.data(), predictions);
  if (values.rows > 0) unload_panel(against.data(), values);
}

Matrix ExactModel::predict_proba(MatrixView x, const Execution& execution) const {
  const Matrix points = to_points(rows_.kernel.map, x, execution).values;
  Matrix probabilities = Matrix::uninitialized(x.rows, rows_.n_classes);
  core::parallel_blocks(execution, x.rows, kPanel, [&](Index begin, Index end, int) {
    predict_panel(points.view().middle_rows(begin, end - begin),
                  probabilities.view().middle_rows(begin, end - begin), {});
    for (Index j = begin; j < end; ++j) {
      for (double& value : probabilities.row(j)) value = rows_.kernel.sharpness * soften(value);
      softmax(probabilities.row(j));
    }
  });
  return probabilities;
}

void ExactModel::for_each_update(MatrixView x, const std::function<void(Index, const Update&)>& use,
                                 const Execution& execution) const {
  const Points points = to_points(rows_.kernel.map, x, execution);
  const Covariance& covariance = rows_.kernel.covariance;
  const Index n = lower_.rows();
  // The errors of all the rows add up in a prediction.
  const double rounding = 16 * std::numeric_limits<double>::epsilon() * std::sqrt(n) *
                          score_slope(rows_.kernel.sharpness);
  const auto pass = [&](Index begin, Index end, int) {
    const Index count = end - begin;
    Matrix predictions = Matrix::uninitialized(count, rows_.n_classes);
    Matrix values = Matrix::uninitialized(count, n);
    for (Index first = 0; first < count; first += kPanel) {
      const Index size = std::min(kPanel, count - first);
      predict_panel(points.values.view().middle_rows(begin + first, size),
                    predictions.view().middle_rows(first, size),
                    values.view().middle_rows(first, size));
    }
    core::solve_lower(lower_, values);
    Vector explained(count);
    for (Index j = 0; j < count; ++j) explained[j] = core::dot(values.row(j), values.row(j));
    const View<double> influence =
        values.view().block(0, rows_.n_unscored, count, n - rows_.n_unscored);
    core::solve_upper(scored_factor(), influence);
    for (Index j = 0; j < count; ++j) {
      const double own = kernel_.self(points.values.row(begin + j)) + covariance.constant;
      const double noise = covariance.alpha * std::pow(points.noise_scales[begin + j], 2);
      use(begin + j,
          {predictions.row(j), influence.row(j), noise + std::max(own - explained[j], 0.0),
           kSetTieTolerance + rounding * std::max(stiffness_, own / noise)});
    }
  };
  // A task of a large model stays short enough to be cancelled.
  core::parallel_blocks(execution, x.rows, n > 8000 ? kPanel / 2 : 3 * kPanel, pass, "predicting");
}

double ExactModel::reach(Index row, const Update& update, double furthest) const {
  const Scored& own = scored(row);
  const double u = std::abs(update.influence[row - rows_.n_unscored]);
  return score_slope(rows_.kernel.sharpness) * u / (update.variance * own.diagonal + u * u) *
         (furthest + u * own.residual);
}

void ExactModel::scores_after(Index row, const Update& update, std::span<double> scores,
                              std::span<double> scratch) const {
  const Index n_classes = rows_.n_classes;
  const Index label = rows_.labels[row];
  const double sharpness = rows_.kernel.sharpness;
  const double u = update.influence[row - rows_.n_unscored];
  const double divisor = update.variance * scored(row).diagonal + u * u;
  // Each class's weight where it is not the trial label, and where it is.
  const std::span<double> plain = scratch.first(n_classes);
  const std::span<double> raised = scratch.last(n_classes);
  for (Index k = 0; k < n_classes; ++k) {
    const double value =
        (k == label ? 1 : 0) -
        (update.variance * coefficients_(k, row) + u * update.prediction[k]) / divisor;
    plain[k] = class_weight(value, sharpness);
    raised[k] = class_weight(value + u / divisor, sharpness);
  }
  const double own = std::exchange(plain[label], 0);
  sum_others(plain, scores);
  for (Index k = 0; k < n_classes; ++k) {
    scores[k] = std::log(k == label ? scores[k] / raised[k] : (scores[k] + raised[k]) / own);
  }
}

}  // namespace leaveout::conformal
