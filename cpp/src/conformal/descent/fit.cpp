// Fits a linear model or a network by stochastic gradient descent, one row at a time.
//
// The stability bound in leaveout/conformal/sgd.hpp compares this fit with the one that has a row
// more. It needs both to visit their common rows in the same order, which an ordinary shuffle would
// not give; draw_order does. Each step depends on the one before, so the descent runs on one
// thread.
#include "leaveout/conformal/sgd.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformal/descent/network.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/random.hpp"

namespace leaveout::conformal {
namespace {

// Each epoch has its own random stream, numbered far from those that draw a pilot or a split from
// the same seed.
constexpr std::uint64_t kFirstEpochStream = 1ULL << 40;

void require_options(const SgdOptions& options, MatrixView x) {
  core::require_positive("learning_rate", options.learning_rate);
  core::require_count("epochs", options.epochs, 1, kMostEpochs);
  core::require_positive("epsilon", options.epsilon);
  core::require_positive("target_scale", options.target_scale);
  core::require_finite("target_center", {&options.target_center, 1});
  const bool needs_ball = !options.hidden_layers.empty() && options.bound == NetworkBound::proven;
  core::require(options.max_norm > 0 && (!needs_ball || std::isfinite(options.max_norm)),
                "max_norm is ", options.max_norm,
                "; it must be above 0, and finite for a network's proven bound");
  require_scaling(options.scaling, x);
}

void require_fit(const SgdFit& fit, MatrixView x) {
  core::require(!fit.norms.empty(), "the SGD model is not fitted; call fit_sgd");
  core::require(x.cols == fit.cols, "X has ", x.cols, " columns but the model was fitted on ",
                fit.cols);
  require_options(fit.options, x);
  require_far_rows(fit.far_rows, std::ssize(fit.norms));
  core::require(Network(fit.options, fit.cols).size() == std::ssize(fit.weights),
                "the SGD model is damaged: its arrays disagree in size; fit it again");
}

// Shuffles by inserting each row in turn at a uniformly random place in a linked list. Every order
// is equally likely, and one more row would leave the order of the others as it was. `next` holds
// the links: node 0 is the head, and node i + 1 is row i.
void draw_order(core::Random random, std::vector<Index>& next, std::span<Index> order) {
  next[0] = 0;
  for (Index node = 1; node <= std::ssize(order); ++node) {
    next[node] = std::exchange(next[random.below(node)], node);
  }
  Index node = 0;
  for (Index& row : order) row = (node = next[node]) - 1;
}

// Calls visit(row number, input row, network) on threads.
template <class Visit>
void for_each_input(const SgdOptions& options, MatrixView x, const Execution& execution,
                    const Visit& visit) {
  const Network shape(options, x.cols);
  const Vector no_offsets(x.cols);
  const auto pass = [&](Index begin, Index end, int) {
    Network network = shape;
    Vector input(shape.inputs(), 1.0);
    for (Index i = begin; i < end; ++i) {
      scale_row(options.scaling, no_offsets, x, i, std::span(input).first(x.cols));
      visit(i, input, network);
    }
  };
  core::parallel_blocks(execution, x.rows, 1 + 400'000 / shape.size(), pass);
}

}  // namespace

Vector input_norms(const SgdOptions& options, MatrixView x, const Execution& execution) {
  Vector norms(x.rows);
  for_each_input(options, x, execution, [&](Index i, VectorView input, Network&) {
    norms[i] = std::sqrt(core::dot(input, input));
  });
  return norms;
}

SgdFit fit_sgd(MatrixView x, VectorView y, const SgdOptions& options, const Execution& execution) {
  require_options(options, x);
  core::require(x.rows > 0 && x.cols > 0, "X has shape (", x.rows, ", ", x.cols,
                "); it needs at least one row and one column");
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  Network network(options, x.cols);
  const Index width = network.inputs();
  core::require_memory(8.0 * x.rows * (width + 5), "this SGD fit", "use fewer rows");

  SgdFit fit{options, x.cols, network.initial_weights(options.initial_weights), Vector(x.rows)};
  // Each row's label and step size are stored after its inputs, so that they are read together.
  Matrix rows(x.rows, width + 2);
  for_each_input(options, x, execution, [&](Index i, VectorView input, Network&) {
    std::ranges::copy(input, rows.row(i).begin());
    fit.norms[i] = std::sqrt(core::dot(input, input));
    rows(i, width) = (y[i] - options.target_center) / options.target_scale;
    rows(i, width + 1) = step_size(options, fit.norms[i]);
  });
  fit.far_rows = find_far_rows(options.scaling, x);
  for (const Index i : fit.far_rows) rows(i, width + 1) = 0;
  const double epsilon = options.epsilon / options.target_scale;
  const Index batch = std::clamp<Index>(100'000 / network.size(), 1, 64);
  Matrix fetched(batch, rows.cols());
  std::vector<Index> order(x.rows);
  std::vector<Index> next(x.rows + 1);
  Index batches = 0;
  for (Index epoch = 0; epoch < options.epochs; ++epoch) {
    draw_order(core::Random(options.seed, kFirstEpochStream + epoch), next, order);
    for (Index first = 0; first < x.rows; first += batch) {
      if (++batches % 256 == 0) core::checkpoint(execution, "epochs", epoch, options.epochs);
      const Index count = std::min(batch, x.rows - first);
      // The rows are copied ahead of their steps. Each step must wait for the one before, but the
      // copies need not, so their cache misses overlap.
      for (Index k = 0; k < count; ++k) {
        std::ranges::copy(rows.row(order[first + k]), fetched.row(k).begin());
      }
      for (Index k = 0; k < count; ++k) {
        if (fetched(k, width + 1) == 0) continue;
        const VectorView input = fetched.row(k).first(width);
        const double residual = fetched(k, width) - network.forward(fit.weights, input);
        network.backward(fit.weights, input,
                         fetched(k, width + 1) * std::clamp(residual, -epsilon, epsilon));
      }
    }
  }
  if (batches >= 256) core::checkpoint(execution, "epochs", options.epochs, options.epochs);
  core::require(core::all_finite(fit.weights),
                "the weights overflow; lower learning_rate, or divide X and y by a constant");
  return fit;
}

Vector predict(const SgdFit& fit, MatrixView x, const Execution& execution) {
  require_fit(fit, x);
  Vector predictions(x.rows);
  for_each_input(fit.options, x, execution, [&](Index j, VectorView input, Network& network) {
    predictions[j] =
        fit.options.target_center + fit.options.target_scale * network.forward(fit.weights, input);
    core::require(std::isfinite(predictions[j]), "the prediction for row ", j,
                  " of X overflows; its values are far beyond the training rows'");
  });
  return predictions;
}

LinearModel linear_model(const SgdFit& fit) {
  require_fit(fit, {nullptr, 0, fit.cols});
  const SgdOptions& options = fit.options;
  core::require(options.hidden_layers.empty(), "only a fit without hidden layers has coefficients");
  LinearModel model{fit.weights, options.target_center};
  for (double& weight : model.coefficients) weight *= options.target_scale;
  if (options.fit_intercept) model.intercept += model.coefficients.back();
  model.coefficients.resize(fit.cols);
  return unscale(std::move(model), options.scaling);
}

std::vector<StabilityBound> stability_bounds(const SgdFit& fit, MatrixView x,
                                             const Execution& execution) {
  require_fit(fit, x);
  return {
      sgd_bound(fit.options, fit.norms, input_norms(fit.options, x, execution), 1, fit.far_rows)};
}

Guarantee coverage_guarantee(const SgdOptions& options, bool per_stratum) {
  Guarantee guarantee = coverage_guarantee(per_stratum);
  guarantee.assumptions.emplace_back("the probability is also an average over the seed");
  if (!options.hidden_layers.empty() && options.bound != NetworkBound::proven) {
    guarantee.kind = GuaranteeKind::heuristic;
    guarantee.statement = "the stability bound is not proven; if it holds, " + guarantee.statement;
  }
  return guarantee;
}

}  // namespace leaveout::conformal
