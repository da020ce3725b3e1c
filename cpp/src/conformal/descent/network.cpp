// A dense network's forward and backward passes, and the stability bound of its descent, which
// leaveout/conformal/sgd.hpp states.
//
// Compare two runs, of which one has an extra row. Once in each epoch that row moves the weights of
// its run, by at most its step size times ε times the norm of its prediction's gradient. Every
// other step is taken in both runs, and can stretch the distance between them. A linear model's
// steps never do, so the R movements at most add up. A network's steps can, by a factor that
// follows from bounds on the prediction's derivatives. Those bounds hold because the weights are
// projected back into a ball after each step, which never increases a distance.
#include "conformal/descent/network.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/far_rows.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/random.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

constexpr std::uint64_t kWeightStream = 1ULL << 41;

// Bounds on the first and second derivative of the prediction along any unit vector of weights.
struct Smoothness {
  double slope;
  double curve = 0;
};

// Applies the chain rule a layer at a time, for an input of this norm. It uses that units lie in
// [−1, 1], and that no layer's weights have a norm above the ball's radius.
Smoothness smoothness(const SgdOptions& options, double norm) {
  const bool tanh = options.activation == Activation::tanh;
  // Bounds on the size of the activation's first and second derivatives.
  const double first = tanh ? 1 : 0.25;
  const double second = tanh ? 0.77 : 0.0963;
  const double radius = options.max_norm;
  Smoothness at{norm};
  for (const Index units : options.hidden_layers) {
    at = {std::hypot(std::sqrt(units + 1), radius * first * at.slope),
          first * at.slope + radius * (second * at.slope * at.slope + first * at.curve)};
  }
  return at;
}

// κ + κ² + … + κ^R, for R epochs that can each stretch a distance by κ. κ is a product over the
// training rows and can be enormous, so it is held as a logarithm.
double amplification(const SgdOptions& options, VectorView norms, double copies) {
  const double epsilon = options.epsilon / options.target_scale;
  double log_kappa = 0;
  for (const double norm : norms) {
    const auto [slope, curve] = smoothness(options, norm);
    const double rate = step_size(options, norm);
    const double stretch = rate * epsilon * curve + std::max(0.0, rate * slope * slope - 2);
    log_kappa += copies * std::log1p(stretch);
  }
  if (log_kappa == 0) return options.epochs;
  return std::expm1(options.epochs * log_kappa) / -std::expm1(-log_kappa);
}

// NaN comes only from overflow, where nothing is known.
double infinite_if_nan(double value) { return std::isnan(value) ? kInfinity : value; }

}  // namespace

Network::Network(const SgdOptions& options, Index cols)
    : tanh_(options.activation == Activation::tanh),
      max_norm_(options.max_norm),
      seed_(options.seed) {
  core::require_count("the number of hidden layers", std::ssize(options.hidden_layers), 0, 100);
  core::require_count("the number of columns", cols, 1, kMostWeights);
  std::vector<Index> widths = options.hidden_layers;
  widths.push_back(1);
  Index inputs = cols + (options.fit_intercept ? 1 : 0);
  for (const Index units : widths) {
    core::require_count("the size of a hidden layer", units, 1, kMostWeights);
    core::require_count("the number of weights", size_ + inputs * units, 1, kMostWeights);
    layers_.push_back({size_, inputs, units, Vector(units + 1, 1.0), Vector(units)});
    size_ += inputs * units;
    inputs = units + 1;
  }
}

// The output layer starts at zero, so that a short run adds no noise of its own.
Vector Network::initial_weights(VectorView given) const {
  core::require(given.empty() || std::ssize(given) == size_, "initial_weights has ", given.size(),
                " values but these layers have ", size_, "; tune the model again");
  core::require_finite("initial_weights", given);
  Vector weights(size_);
  core::Random random(seed_, kWeightStream);
  for (const Layer& layer : std::span(layers_).first(layers_.size() - 1)) {
    for (Index k = 0; k < layer.inputs * layer.units; ++k) {
      weights[layer.first_weight + k] = random.normal() / std::sqrt(layer.inputs);
    }
  }
  std::ranges::copy(given, weights.begin());
  project(weights);
  return weights;
}

double Network::forward(VectorView weights, VectorView row) {
  for (Layer& layer : layers_) {
    for (Index unit = 0; unit < layer.units; ++unit) {
      const double sum =
          core::dot(weights.subspan(layer.first_weight + unit * layer.inputs, layer.inputs), row);
      if (&layer == &layers_.back()) return sum;
      layer.values[unit] = tanh_ ? 1 - 2 / (1 + std::exp(2 * sum)) : 1 / (1 + std::exp(-sum));
    }
    row = layer.values;
  }
  return 0;
}

void Network::backward(std::span<double> weights, VectorView row, double push) {
  layers_.back().slopes[0] = push;
  for (Index depth = std::ssize(layers_) - 1; depth >= 0; --depth) {
    const Layer& layer = layers_[depth];
    const View<double> own(weights.data() + layer.first_weight, layer.units, layer.inputs);
    const VectorView input = depth == 0 ? row : VectorView(layers_[depth - 1].values);
    if (depth > 0) {
      Vector& below = layers_[depth - 1].slopes;
      std::ranges::fill(below, 0.0);
      for (Index unit = 0; unit < layer.units; ++unit) {
        for (Index k = 0; k < std::ssize(below); ++k) below[k] += layer.slopes[unit] * own(unit, k);
      }
      for (Index k = 0; k < std::ssize(below); ++k) {
        below[k] *= tanh_ ? 1 - input[k] * input[k] : input[k] * (1 - input[k]);
      }
    }
    for (Index unit = 0; unit < layer.units; ++unit) {
      const double slope = layer.slopes[unit];
      for (Index k = 0; k < layer.inputs; ++k) own(unit, k) += slope * input[k];
    }
  }
  project(weights);
}

void Network::project(std::span<double> weights) const {
  if (std::isinf(max_norm_)) return;
  const double norm = std::sqrt(core::dot(weights, weights));
  if (norm <= max_norm_) return;
  const double shrink = max_norm_ / norm;
  for (double& weight : weights) weight *= shrink;
}

double step_size(const SgdOptions& options, double norm) {
  return std::min(options.learning_rate, 2 / (norm * norm));
}

StabilityBound sgd_bound(const SgdOptions& options, VectorView training_norms,
                         VectorView test_norms, double copies, std::span<const Index> far_rows) {
  const bool proven_network =
      !options.hidden_layers.empty() && options.bound == NetworkBound::proven;
  const auto slope = [&](double norm) {
    return proven_network ? smoothness(options, norm).slope : norm;
  };
  auto amplified_epochs = static_cast<double>(options.epochs);
  if (proven_network) {
    const std::vector<Index> near = rows_except(far_rows, std::ssize(training_norms));
    amplified_epochs = amplification(options, core::gather<double>(training_norms, near), copies);
  }
  StabilityBound bound;
  for (const double norm : training_norms) bound.train.push_back(infinite_if_nan(slope(norm)));
  for (const double norm : test_norms) {
    const double test = infinite_if_nan(amplified_epochs * step_size(options, norm) *
                                        options.epsilon * slope(norm));
    bound.rows.push_back(std::ssize(bound.rows));
    bound.test.push_back(test);
    bound.own.push_back(infinite_if_nan(test * slope(norm)));
  }
  return bound;
}

}  // namespace leaveout::conformal
