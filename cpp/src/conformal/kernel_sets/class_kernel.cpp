// Chooses the classifier's kernel by the pilot's leave-one-out log loss, with log-normal priors.
//
// The kernel has the parts of tuning/likelihood.hpp, between points. Each variable has a length
// scale, and the whitened columns share one more. The prior ties the variables' scales together,
// since a class label says much less about each than a number does.
//
// With A the inverse of a block's matrix C, one-hot labels Y and B = A·Y, row i's leave-one-out
// prediction is F_i = Y_i − B_i/A_ii. Let G_ik be the loss's derivative in F_ik, over A_ii. The
// derivative in the entries of C is then the symmetric part of
//
//   A·G·Bᵀ − A·diag(Σ_k G_ik·B_ik/A_ii)·A.
#include "conformal/kernel_sets/class_kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "conformal/kernel_sets/link.hpp"
#include "conformal/tuning/lbfgs.hpp"
#include "conformal/tuning/likelihood.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// Each parameter is the logarithm of a quantity over its prior's centre.
enum Parameter : Index {
  kAmplitude,
  kNoise,
  kLinear,
  kRough,
  kAdditive,
  kSharpness,
  kWhitenedLength,
  kFirstLength
};
constexpr std::array<double, kWhitenedLength> kCenters = {1, 0.1, 0.1, 0.05, 0.1, 2};
constexpr std::array<double, kFirstLength> kSpreads = {1, 1, 1.5, 1.5, 1.5, 0.5, 1.5};
// The sd of a variable's parameter about the mean of all, and that of the mean.
constexpr double kLengthSpread = 0.5;
constexpr double kSharedLengthSpread = 1.5;
// No search goes further from the centres than these.
constexpr double kFurthest = 7;
constexpr double kMostSharpness = 20;
// Keeps the fit well conditioned when the classes show no noise at all.
constexpr double kAlphaFloor = 1e-4;

Index count_variables(const PointMap& map) { return map.variables.back() + 1; }

Index length_parameter(const PointMap& map, Index column) {
  return column < std::ssize(map.variables) ? kFirstLength + map.variables[column]
                                            : kWhitenedLength;
}

ClassKernel kernel_at(PointMap map, const Vector& parameters) {
  const auto relative = [&](Parameter k) {
    return kCenters[k] * std::exp(parameters[k] - parameters[kAmplitude]);
  };
  const Index n_variables = count_variables(map);
  Kernel kernel{.type = KernelType::matern,
                .length_scales = Vector(map.size()),
                .linear_weight = relative(kLinear) / (n_variables + map.whitener.rows()),
                .rough_weight = relative(kRough),
                .additive_weights = Vector(map.size())};
  for (Index j = 0; j < map.size(); ++j) {
    kernel.length_scales[j] =
        2 * std::sqrt(n_variables) * std::exp(parameters[length_parameter(map, j)]);
  }
  const std::vector<Index> numeric = map.numeric();
  for (const Index j : numeric) kernel.additive_weights[j] = relative(kAdditive) / numeric.size();
  return {std::move(map),
          {.kernel = std::move(kernel), .alpha = relative(kNoise) + kAlphaFloor, .constant = 1},
          kCenters[kSharpness] * std::exp(parameters[kSharpness])};
}

// Minus the log prior, up to a constant. Sets the gradient.
double penalty(const Vector& parameters, Vector& gradient) {
  double value = 0;
  for (Index k = 0; k < kFirstLength; ++k) {
    gradient[k] = parameters[k] / (kSpreads[k] * kSpreads[k]);
    value += 0.5 * parameters[k] * gradient[k];
  }
  const VectorView lengths = VectorView(parameters).subspan(kFirstLength);
  const auto count = static_cast<double>(lengths.size());
  const double mean = core::mean(lengths);
  const double own = kLengthSpread * kLengthSpread;
  const double shared = kSharedLengthSpread * kSharedLengthSpread + own / count;
  value += 0.5 * mean * mean / shared;
  for (Index k = 0; k < std::ssize(lengths); ++k) {
    value += 0.5 * std::pow(lengths[k] - mean, 2) / own;
    gradient[kFirstLength + k] = (lengths[k] - mean) / own + mean / (shared * count);
  }
  return value;
}

// The BlockLoss of one block's labels.
struct LogLoss {
  std::vector<Index> labels;
  Index n_classes;
  double sharpness;
  // In the logarithm of the sharpness.
  double slope = 0;

  double operator()(Matrix& inverse) {
    const Index n = inverse.rows();
    Matrix solved(n, n_classes);
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < n; ++j) solved(i, labels[j]) += inverse(i, j);
    }
    double loss = 0;
    Matrix pulls(n, n_classes);
    Matrix right = Matrix::uninitialized(n, n);
    for (Index i = 0; i < n; ++i) {
      loss += of_row(labels[i], solved.row(i), inverse(i, i), pulls.row(i));
      const double weight = core::dot(pulls.row(i), solved.row(i)) / inverse(i, i);
      for (Index j = 0; j < n; ++j) right(i, j) = -weight * inverse(i, j);
    }
    core::multiply(core::Product::abt, pulls, solved, right, 1, 1);
    inverse = core::product(core::Product::ab, inverse, right);
    return loss;
  }

  // Writes the row of G.
  double of_row(Index label, VectorView solved, double diagonal, std::span<double> pulls) {
    Vector values(n_classes);
    Vector logs(n_classes);
    for (Index k = 0; k < n_classes; ++k) {
      values[k] = (k == label ? 1 : 0) - solved[k] / diagonal;
      pulls[k] = logs[k] = sharpness * soften(values[k]);
    }
    const double loss = softmax(pulls) - logs[label];
    pulls[label] -= 1;
    slope += core::dot(pulls, logs);
    for (Index k = 0; k < n_classes; ++k) {
      pulls[k] *= sharpness / (diagonal * std::hypot(values[k], kKnee));
    }
    return loss;
  }
};

void add_slopes(const BlockSlopes& slopes, const ClassKernel& model, Vector& gradient) {
  const std::array<std::pair<Parameter, double>, 4> weights = {{
      {kNoise, (model.covariance.alpha - kAlphaFloor) * slopes.alpha},
      {kLinear, slopes.linear},
      {kRough, slopes.rough},
      {kAdditive, std::accumulate(slopes.additive.begin(), slopes.additive.end(), 0.0)},
  }};
  for (const auto& [parameter, slope] : weights) {
    gradient[parameter] += slope;
    gradient[kAmplitude] -= slope;
  }
  for (Index j = 0; j < model.map.size(); ++j) {
    gradient[length_parameter(model.map, j)] += slopes.lengths[j];
  }
}

Vector search(const PointMap& map, MatrixView x, std::span<const Index> labels, Index n_classes,
              const Execution& execution) {
  constexpr int kIterations = 25;
  Vector centers(kFirstLength + count_variables(map));
  if (n_classes < 2) return centers;
  const Matrix points = to_points(map, x, execution).values;
  std::vector<Block> blocks;
  for (std::vector<Index>& rows : deal_rows(x.rows)) blocks.emplace_back(points, std::move(rows));
  std::vector<BlockScratch> scratch(core::worker_count(execution));
  int evaluations = 0;
  const Objective objective = [&](const Vector& parameters, Vector& gradient) {
    core::checkpoint(execution, "tuning", std::min(evaluations++, kIterations - 1), kIterations);
    const ClassKernel model = kernel_at(map, parameters);
    const auto is_near = [](double parameter) { return std::abs(parameter) <= kFurthest; };
    if (!std::ranges::all_of(parameters, is_near) || model.sharpness > kMostSharpness) {
      return kInfinity;
    }
    std::vector<BlockSlopes> found(blocks.size());
    Vector sharpness_slopes(blocks.size());
    core::parallel_for(execution, std::ssize(blocks), [&](Index k, int worker) {
      LogLoss loss{core::gather(labels, blocks[k].rows()), n_classes, model.sharpness};
      found[k] = blocks[k].evaluate(model.covariance, std::ref(loss), scratch[worker]);
      sharpness_slopes[k] = loss.slope;
    });
    double value = penalty(parameters, gradient);
    for (Index k = 0; k < std::ssize(blocks); ++k) {
      value += found[k].value;
      if (!std::isfinite(value)) return kInfinity;
      add_slopes(found[k], model, gradient);
      gradient[kSharpness] += sharpness_slopes[k];
    }
    return value;
  };
  Vector best = minimize(objective, std::move(centers), kIterations, 0.01 + 2e-4 * x.rows);
  core::checkpoint(execution, "tuning", kIterations, kIterations);
  return best;
}

}  // namespace

std::vector<Index> close_gaps(std::span<Index> labels) {
  std::vector<Index> classes(labels.begin(), labels.end());
  std::ranges::sort(classes);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  for (Index& label : labels) label = std::ranges::lower_bound(classes, label) - classes.begin();
  return classes;
}

ClassKernel tune_class_kernel(MatrixView x_pilot, std::span<const Index> labels,
                              std::span<const Index> variables, const Execution& execution) {
  Pilot pilot = prepare_pilot(x_pilot, Vector(labels.begin(), labels.end()), variables);
  std::vector<Index> codes(pilot.y.begin(), pilot.y.end());
  const Index n_classes = std::ssize(close_gaps(codes));
  pilot.y.assign(codes.begin(), codes.end());
  PointMap map = fit_point_map(pilot);
  const Vector parameters = search(map, pilot.x, codes, n_classes, execution);
  map.places.resize(x_pilot.cols);
  std::iota(map.places.begin(), map.places.end(), 0);
  map.variables = core::gather<Index>(pilot.variables, pilot.places);
  map.scaling = pilot.widen(std::move(map.scaling));
  // Columns of one variable that are all 0 in the pilot narrow to one, which passes for numeric.
  if (map.whitener.rows() != std::ssize(map.numeric())) map.whitener = {};
  return kernel_at(std::move(map), parameters);
}

void require_class_kernel(const ClassKernel& kernel) {
  require_point_map(kernel.map);
  const Covariance& covariance = kernel.covariance;
  require_kernel(covariance.kernel, kernel.map.size());
  for (const double value : {covariance.alpha, covariance.constant, kernel.sharpness}) {
    core::require_positive("a parameter of the classifier", value);
  }
  core::require(covariance.kernel.type == KernelType::matern &&
                    std::ssize(covariance.kernel.length_scales) == kernel.map.size(),
                "the classifier is damaged in its kernel; fit it again");
}

}  // namespace leaveout::conformal
