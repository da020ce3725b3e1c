// With A the inverse of a block's matrix C, one-hot labels Y and B = A·Y, row i's leave-one-out
// prediction is F_i = Y_i − B_i/A_ii. Let G_ik be the loss's derivative in F_ik, over A_ii. The
// derivative in the entries of C is then the symmetric part of
//
//   A·G·Bᵀ − A·diag(Σ_k G_ik·B_ik/A_ii)·A.
#include "conformal/kernel_sets/class_posterior.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "conformal/kernel_sets/link.hpp"
#include "conformal/tuning/likelihood.hpp"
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

}  // namespace

Vector prior_class_parameters(const PointMap& map) {
  return Vector(kFirstLength + count_variables(map));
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

ClassPosterior::ClassPosterior(const PointMap& map, MatrixView x, std::span<const Index> labels,
                               const Execution& execution)
    : map_(map), labels_(labels), execution_(execution), scratch_(core::worker_count(execution)) {
  const Matrix points = to_points(map, x, execution).values;
  for (std::vector<Index>& rows : deal_rows(x.rows)) blocks_.emplace_back(points, std::move(rows));
}

double ClassPosterior::evaluate(const Vector& parameters, Vector& gradient) {
  const ClassKernel model = kernel_at(map_, parameters);
  const auto is_near = [](double parameter) { return std::abs(parameter) <= kFurthest; };
  if (!std::ranges::all_of(parameters, is_near) || model.sharpness > kMostSharpness)
    return kInfinity;
  const Index n_classes = std::ranges::max(labels_) + 1;
  std::vector<BlockSlopes> found(blocks_.size());
  Vector sharpness_slopes(blocks_.size());
  core::parallel_for(execution_, std::ssize(blocks_), [&](Index k, int worker) {
    LogLoss loss{core::gather(labels_, blocks_[k].rows()), n_classes, model.sharpness};
    found[k] = blocks_[k].evaluate(model.covariance, std::ref(loss), scratch_[worker]);
    sharpness_slopes[k] = loss.slope;
  });
  double value = penalty(parameters, gradient);
  for (Index k = 0; k < std::ssize(blocks_); ++k) {
    value += found[k].value;
    if (!std::isfinite(value)) return kInfinity;
    add_slopes(found[k], model, gradient);
    gradient[kSharpness] += sharpness_slopes[k];
  }
  return value;
}

}  // namespace leaveout::conformal
