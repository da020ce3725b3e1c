// The steps of the fit each work on a sample of a fixed size, or cost O(n log n). The blend is a
// logistic regression on rows whose own labels are hidden from their clues.
#include "conformal/kernel_sets/local_classifier.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/kernel_sets/link.hpp"
#include "conformal/local/process_fit.hpp"
#include "conformal/tuning/lbfgs.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// The trend's clue follows the votes.
constexpr Index kClassClues = kVotes + 1;

// Turns the first rows of `clues`, which hold votes, into clues, and adds the trend's.
void finish_clues(VectorView trend, View<double> clues) {
  for (Index label = 0; label < clues.cols; ++label) {
    clues(kRidgeVote, label) = soften(clues(kRidgeVote, label));
    clues(kNearVote, label) = std::log(clues(kNearVote, label) + 0.05);
    clues(kWideVote, label) = std::log(clues(kWideVote, label) + 0.005);
    clues(kVotes, label) = soften(trend[label]);
  }
}

void blend_clues(VectorView blend, MatrixView clues, std::span<double> logs) {
  std::ranges::copy(blend.subspan(kClassClues), logs.begin());
  for (Index clue = 0; clue < kClassClues; ++clue) {
    for (Index label = 0; label < clues.cols; ++label)
      logs[label] += blend[clue] * clues(clue, label);
  }
}

// `clues` has kClassClues rows for each label. Each parameter has a standard normal prior.
Vector fit_blend(MatrixView clues, std::span<const Index> labels, const Execution& execution) {
  const Index n_classes = clues.cols;
  Vector centers(kClassClues + n_classes);
  centers[kRidgeVote] = centers[kVotes] = 1;
  const Objective objective = [&](const Vector& blend, Vector& gradient) {
    core::checkpoint(execution);
    for (Index k = 0; k < std::ssize(blend); ++k) gradient[k] = blend[k] - centers[k];
    double value = 0.5 * core::dot(gradient, gradient);
    Vector pulls(n_classes);
    for (Index i = 0; i < std::ssize(labels); ++i) {
      const MatrixView own = clues.middle_rows(i * kClassClues, kClassClues);
      blend_clues(blend, own, pulls);
      value -= pulls[labels[i]];
      value += softmax(pulls);
      pulls[labels[i]] -= 1;
      for (Index clue = 0; clue < kClassClues; ++clue)
        gradient[clue] += core::dot(own.row(clue), pulls);
      for (Index label = 0; label < n_classes; ++label)
        gradient[kClassClues + label] += pulls[label];
    }
    return value;
  };
  return minimize(objective, centers, 60, 0.02);
}

// Far rows are left out, unless there are no others. Returns the points of the rest.
Matrix near_points(Points points, std::vector<Index>& labels) {
  Index kept = 0;
  for (Index i = 0; i < points.values.rows(); ++i) {
    if (points.noise_scales[i] > 1) continue;
    if (kept < i) std::ranges::copy(points.values.row(i), points.values.row(kept).begin());
    labels[kept++] = labels[i];
  }
  if (kept > 0) labels.resize(kept);
  return std::move(points.values);
}

ClassKernel tune_on_sample(MatrixView x, std::span<const Index> labels,
                           std::span<const Index> variables, core::Random& random,
                           const Execution& execution) {
  Pilot columns = narrow_columns(x, variables);
  const std::vector<Index> some = random.subset(x.rows, std::min(x.rows, kMostTuningRows));
  const Matrix rows =
      narrow_rows(core::gather_rows(x, some), columns.places, std::ssize(columns.variables));
  ClassKernel kernel =
      tune_class_kernel(rows, core::gather(labels, some), columns.variables, execution);
  kernel.map.places = std::move(columns.places);
  return kernel;
}

}  // namespace

LocalClassifier fit_local_classifier(MatrixView x, std::span<const Index> given_labels,
                                     std::span<const Index> variables, std::uint64_t seed,
                                     const Execution& execution) {
  constexpr Index kTrendRows = 50'000;
  constexpr Index kLandmarks = 384;
  constexpr Index kBlendRows = 4000;
  constexpr Index kMostLinearColumns = 1000;
  core::Random random(seed, 1);
  std::vector<Index> labels(given_labels.begin(), given_labels.end());
  LocalClassifier model;
  model.classes = close_gaps(labels);
  const Index n_classes = std::ssize(model.classes);
  core::require_memory(8.0 * (x.rows * (4.0 * x.cols + 8) + 6.0 * kBlendRows * n_classes),
                       "the local classifier", "use fewer rows, columns or classes");
  model.kernel = tune_on_sample(x, labels, variables, random, execution);
  Matrix points = near_points(to_points(model.kernel.map, x, execution), labels);
  const Index n = std::ssize(labels);

  // In random order, so that its first rows serve as smaller samples.
  std::vector<Index> some = random.subset(n, std::min(n, kTrendRows));
  random.shuffle<Index>(some);
  const Matrix sample = core::gather_rows(points, some);
  std::vector<Index> places;
  model.points = index_points(points.view().middle_rows(0, n), labels,
                              stretch_of(model.kernel.covariance.kernel), places, execution);
  const Index distinct = model.points.tree.size();
  Covariance covariance = model.kernel.covariance;
  covariance.kernel.landmarks =
      core::gather_rows(points, random.subset(distinct, std::min(distinct, kLandmarks)));
  points = {};
  // The linear part costs the square of the columns, and the other parts can stand in for it.
  if (sample.cols() > kMostLinearColumns) covariance.kernel.linear_weight = 0;
  labels = core::gather<Index>(labels, some);
  const Index n_hidden = std::min(sample.rows(), kBlendRows);
  FittedTrend fitted = fit_class_trend(sample, labels, n_classes, covariance, n_hidden, execution);
  model.trend = std::move(fitted.trend);

  Matrix clues = Matrix::uninitialized(n_hidden * kClassClues, n_classes);
  const auto pass = [&](Index begin, Index end, int) {
    Voter voter(model.points, model.kernel.covariance);
    Vector point(sample.cols());
    for (Index i = begin; i < end; ++i) {
      const View<double> own = clues.view().middle_rows(i * kClassClues, kClassClues);
      model.points.tree.copy_row(places[some[i]], point);
      voter.vote(point, HiddenClass{places[some[i]], labels[i]}, own);
      finish_clues(fitted.left_out.row(i), own);
    }
  };
  core::parallel_blocks(execution, n_hidden, 2 * kPanel, pass, "fitting");
  model.blend = fit_blend(clues, std::span(labels).first(n_hidden), execution);
  return model;
}

void require_local_classifier(const LocalClassifier& model) {
  require_class_kernel(model.kernel);
  const Index cols = model.kernel.map.size();
  const Index n_classes = std::ssize(model.classes);
  require_kernel(model.trend.kernel, cols);
  require_labelled_points(model.points, n_classes);
  core::require_finite("the classifier's trend", model.trend.coefficients);
  core::require(n_classes > 0 && model.trend.coefficients.rows() == n_classes &&
                    model.trend.kernel.landmarks.rows() > 0 && model.points.tree.cols() == cols &&
                    std::ssize(model.blend) == kClassClues + n_classes &&
                    core::all_finite(model.blend),
                "the classifier is damaged in its sizes; fit it again");
  predict(model.trend, {nullptr, 0, cols}, core::serial());
}

Matrix predict_proba(const LocalClassifier& model, MatrixView x, const Execution& execution) {
  Matrix points = to_points(model.kernel.map, x, execution).values;
  Matrix values = predict(model.trend, points, execution);
  const Vector stretch = stretch_of(model.kernel.covariance.kernel);
  const auto pass = [&](Index begin, Index end, int) {
    Voter voter(model.points, model.kernel.covariance);
    Matrix clues = Matrix::uninitialized(kClassClues, values.cols());
    for (Index i = begin; i < end; ++i) {
      for (Index j = 0; j < points.cols(); ++j) points(i, j) *= stretch[j];
      voter.vote(points.row(i), std::nullopt, clues);
      finish_clues(values.row(i), clues);
      blend_clues(model.blend, clues, values.row(i));
      softmax(values.row(i));
    }
  };
  core::parallel_blocks(execution, x.rows, 2 * kPanel, pass, "predicting");
  return values;
}

}  // namespace leaveout::conformal
