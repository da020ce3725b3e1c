// MLSA for logistic regression, which leaveout/levelset/logistic.hpp describes. The steps are:
//
//   1. Standardise the columns, and find the least loss on the ball (ball.hpp).
//   2. Warm up the chains (chains.hpp), and take the draws that all rows share (draws.hpp).
//   3. For each row, find the least loss without it and estimate its prediction from those draws
//      (weighing.hpp). Sample afresh for the rows whose estimate rests on too few.
//   4. Keep the shared draws as the model, from which new rows are predicted.
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/parallel.hpp"
#include "levelset/draws.hpp"
#include "levelset/standardise.hpp"
#include "levelset/summary.hpp"

namespace leaveout::levelset {
namespace {

using Labels = std::span<const std::uint8_t>;

void require_options(MatrixView x, const LogisticOptions& options) {
  core::require_count("the number of columns of X", x.cols, 0, kMostLogisticColumns);
  core::require(options.radius >= 1e-3 && options.radius <= 1e4, "radius=", options.radius,
                " must be from 0.001 to 10000");
  core::require_count("n_draws", options.n_draws, kFewestDraws, kMostDraws);
  core::require_memory(8.0 * (x.cols + 3) * (3 * options.n_draws + 4 * x.rows), "sampling",
                       "lower n_draws, or use fewer rows");
  require_kind(options.tolerances);
  for (const double tolerance : options.tolerances.values) {
    core::require(tolerance >= 1e-3 && tolerance <= kLargestValue, "tolerances contains ",
                  tolerance, "; each must be from 0.001 to 1e100, so that its set has a volume");
  }
}

// The most by which two members of the ball can differ in loss on a row.
double spread_of(MatrixView rows, double radius) {
  double longest = 1;
  for (Index i = 0; i < rows.rows; ++i) {
    longest = std::max(longest, core::dot(rows.row(i), rows.row(i)));
  }
  return radius * std::sqrt(longest);
}

Grid grid_of(const Tolerances& tolerances, Index d, double spread) {
  Vector values = tolerances.values;
  if (tolerances.kind == Tolerances::Kind::automatic) {
    for (int k = 1; k <= 32; ++k) values.push_back((d + 2.0) * k / 32);
  } else if (tolerances.kind == Tolerances::Kind::theory) {
    for (Index k = 2 * d + 1; k <= 4 * d + 1; ++k) values.push_back(spread * k);
  }
  return Grid(std::move(values));
}

// The oracle bound on the total loss. By convexity, the level sets at t + spread and t − spread
// differ in volume by at most the d-th power of the ratio of those two tolerances.
double oracle_total(const Grid& grid, Index d, double spread, double least_loss) {
  Vector bounds;
  for (const double t : grid.units()) {
    bounds.push_back(t > spread
                         ? std::pow((t + spread) / (t - spread), d) * (least_loss + t + spread)
                         : std::numeric_limits<double>::infinity());
  }
  return median_bound(std::move(bounds));
}

// The mean of L − min L that the chains aim for. It lies about half a standard deviation above the
// middle tolerance, because the sets of left-out rows extend a little further than those of L.
double wanted_excess(const Grid& grid, Index d) {
  return grid.units()[grid.size() / 2] * (1 + 0.5 / std::sqrt(0.5 * d));
}

std::vector<Estimate> leave_out(const Ball& ball, const Chains& warm, const Draws& draws,
                                const Grid& grid, Labels y, const LogisticOptions& options,
                                std::vector<Index>& resampled, const Execution& execution) {
  const Index n = std::ssize(y);
  const double accuracy = 1e-3 * std::min(1.0, grid.units()[(grid.size() - 1) / 2]);
  std::vector<LeftOut> left_out(n);
  std::vector<Estimate> estimates(n);
  const auto reweigh = [&](Index task, int, const Execution& inner) {
    const Index first = task * kRowsAtOnce;
    Matrix rows(ball.rows.view().middle_rows(first, std::min(kRowsAtOnce, n - first)));
    for (Index i = first; i < first + rows.rows(); ++i) {
      left_out[i] = {y[i] != 0 ? 1.0 : -1.0,
                     ball.least_loss_without(i, accuracy, inner) - ball.least_loss};
      for (double& value : rows.row(i - first)) value *= left_out[i].sign;
    }
    std::ranges::copy(estimate_rows(draws, grid, rows, std::span(left_out).subspan(first)),
                      estimates.begin() + first);
  };
  core::parallel_polling(execution, core::ceil_div(n, kRowsAtOnce), reweigh, "leaving out");

  // If a row has far fewer effective draws than a new row, its level sets probably extend beyond
  // the region that the shared chains explored.
  const Estimate new_row = estimate_rows(draws, grid, ball.rows.view().middle_rows(0, 1), {})[0];
  const double enough = std::max(kEnoughDraws, new_row.effective_size / 3);
  for (Index i = 0; i < n; ++i) {
    if (estimates[i].effective_size < enough) resampled.push_back(i);
  }
  const auto resample = [&](Index task, int, const Execution& inner) {
    const Index i = resampled[task];
    // Streams below this one belong to the shared chains.
    constexpr Index kFirstStream = 16;
    Chains chains = warm.branch(i, core::Random(options.seed, kFirstStream + i), inner);
    estimates[i] = estimate_afresh(ball, std::move(chains), grid, i, left_out[i], 1.5 * enough,
                                   2 * options.n_draws, inner);
  };
  core::parallel_polling(execution, std::ssize(resampled), resample, "sampling afresh");
  return estimates;
}

void report(const std::vector<Estimate>& estimates, Labels y, LogisticResult& result) {
  const Index n = std::ssize(y);
  PerChain deviations{};
  Vector losses(n);
  for (Index i = 0; i < n; ++i) {
    const Estimate& estimate = estimates[i];
    result.loo_predictions.push_back(estimate.probability);
    result.monte_carlo_errors.push_back(standard_error(estimate.deviations));
    result.effective_sizes.push_back(estimate.effective_size);
    const double right =
        std::max(y[i] != 0 ? estimate.probability : 1 - estimate.probability, kProbabilityFloor);
    losses[i] = -std::log(right);
    result.loo_error += losses[i] / n;
    const double slope = (y[i] != 0 ? -1 : 1) / (right * n);
    for (Index c = 0; c < kChains; ++c) deviations[c] += slope * estimate.deviations[c];
  }
  result.loo_standard_error = standard_error_of_mean(losses);
  result.loo_monte_carlo_error = standard_error(deviations);
  result.guarantee.kind = GuaranteeKind::heuristic;
  result.guarantee.statement = core::join(
      "up to Monte Carlo error, estimated at ", std::ceil(result.loo_monte_carlo_error * 1e6) / 1e6,
      " in the log loss, no leave-one-out prediction depends on its own label, and "
      "their error is unbiased for that on a new row given ",
      n - 1, " labelled rows");
  result.guarantee.assumptions = {
      "the rows are exchangeable", "the options were chosen without these rows' labels",
      "the chains have reached all of every level set",
      "the Monte Carlo error is over the seed, which was chosen without these rows' labels",
      "the new row's features help to scale the columns, as each left-out row's do"};
}

void keep_draws(const Ball& ball, Draws draws, LogisticModel& model) {
  const Index d = ball.dimension();
  model.draws = Matrix(std::ssize(draws.weights), d);
  for (Index round = 0; round < model.draws.rows() / kChains; ++round) {
    core::multiply(core::Product::atb, draws.thetas.view().middle_rows(round * d, d), ball.axes,
                   model.draws.view().middle_rows(round * kChains, kChains));
  }
  model.excesses = std::move(draws.excesses);
  model.weights = std::move(draws.weights);
}

// A model may come from a file. Within these ranges no sum overflows, so no mean is NaN.
void require_valid(const LogisticModel& model) {
  const auto check = [](bool holds) { core::require(holds, "the model is damaged; fit again"); };
  const auto within = [](VectorView values, double low, double high) {
    return std::ranges::all_of(values, [=](double value) { return low <= value && value <= high; });
  };
  const Index count = model.draws.rows();
  check(model.centers.size() == model.scales.size() && model.draws.cols() == dimension_of(model) &&
        count > 0 && count % kChains == 0 && std::ssize(model.excesses) == count &&
        std::ssize(model.weights) == count);
  check(core::all_finite(model.centers) && core::all_finite(model.excesses) &&
        within(model.scales, 0, std::numeric_limits<double>::infinity()));
  check(model.medians.size() == model.reach.size() && core::all_finite(model.medians) &&
        (model.reach.empty() || model.reach.size() == model.scales.size()) &&
        within(model.reach, 0, std::numeric_limits<double>::infinity()));
  check(within(model.weights, 0, kLargestValue) && std::ranges::max(model.weights) > 0);
  check(within(VectorView(model.draws.data(), count * model.draws.cols()), -kLargestValue,
               kLargestValue));
}

Draws recall_draws(const LogisticModel& model) {
  const Index count = model.draws.rows();
  const Index d = model.draws.cols();
  Draws draws{Matrix(count / kChains * d, kChains), model.excesses, model.weights};
  for (Index s = 0; s < count; ++s) {
    for (Index j = 0; j < d; ++j)
      draws.thetas(s / kChains * d + j, s % kChains) = model.draws(s, j);
  }
  return draws;
}

}  // namespace

LogisticResult mlsa_logistic(MatrixView x, Labels y, const LogisticOptions& options,
                             const Execution& execution) {
  require_options(x, options);
  require_labelled(x, y);
  LogisticResult result;
  result.model.fit_intercept = options.fit_intercept;
  find_scales(x, result.model, execution);
  Matrix rows = standardise(result.model, x);
  const Index d = rows.cols();
  const double spread = spread_of(rows, options.radius);
  const Grid grid = grid_of(options.tolerances, d, spread);
  for (Index i = 0; i < x.rows; ++i) {
    for (double& value : rows.row(i)) value = y[i] != 0 ? value : -value;
  }

  const Ball ball(rows, options.radius, execution);
  const Chains warm(ball, wanted_excess(grid, d), core::Random(options.seed), execution);
  Draws draws = draw_shared(ball, warm, options.n_draws, options.seed, execution);
  report(leave_out(ball, warm, draws, grid, y, options, result.resampled_rows, execution), y,
         result);
  result.best_error = ball.least_loss / x.rows;
  result.oracle_bound = oracle_total(grid, d, spread, ball.least_loss) / x.rows;
  result.model.tolerances = grid.units();
  keep_draws(ball, std::move(draws), result.model);
  return result;
}

Vector predict(const LogisticModel& model, MatrixView x, const Execution& execution) {
  require_valid(model);
  const Draws draws = recall_draws(model);
  const Grid grid(model.tolerances);
  require_new_rows(x, std::ssize(model.scales));
  Vector probabilities(x.rows);
  const auto predict_block = [&](Index begin, Index end, int) {
    const Matrix rows = standardise(model, x.middle_rows(begin, end - begin));
    for (const Estimate& estimate : estimate_rows(draws, grid, rows, {})) {
      probabilities[begin++] = estimate.probability;
    }
  };
  core::parallel_blocks(execution, x.rows, kRowsAtOnce, predict_block, "averaging");
  return probabilities;
}

}  // namespace leaveout::levelset
