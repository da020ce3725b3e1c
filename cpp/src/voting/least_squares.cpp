// ROVE with least squares as its learner, without a separate pass over the data for each candidate.
//
// subsample_grams.cpp forms the Gram matrices of all the candidates' subsamples together, and
// normal_equations.cpp solves each. A solution is a vector of weights whose dot product with a row
// of the Design is that row's residual. linear_losses.cpp sums their losses on the votes. A
// candidate whose fit overflows abstains.
//
// If no subsample has more rows than features, row_space.cpp solves each without its Gram matrix.
#include "leaveout/voting/least_squares.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "voting/ballot.hpp"
#include "voting/design.hpp"
#include "voting/linear_losses.hpp"
#include "voting/normal_equations.hpp"
#include "voting/row_space.hpp"

namespace leaveout::voting {
namespace {

struct Solution {
  Vector weights;
  std::optional<LinearModel> fit;
};

Solution solution_from(const Design& design, Vector weights) {
  if (weights.empty()) return {};
  LinearModel fit = design.to_fit(weights);
  if (!is_finite(fit)) return {};
  return {std::move(weights), std::move(fit)};
}

std::vector<Solution> solve_from_grams(const Design& design, MatrixView grams,
                                       const Execution& execution) {
  const Index width = design.width();
  const Index count = grams.rows;
  const Index batch = core::ceil_div(1 << 16, width * width);
  std::vector<Solution> solutions(count);
  const auto solve = [&](Index task, int, const Execution& inner) {
    for (Index j = task * batch; j < std::min(count, (task + 1) * batch); ++j) {
      const MatrixView gram(grams.row(j).data(), width, width);
      solutions[j] = solution_from(design, residual_weights(gram, design.n_features(), inner));
    }
  };
  core::parallel_polling(execution, core::ceil_div(count, batch), solve, {});
  return solutions;
}

std::vector<Solution> solve_in_row_spaces(const Design& design, const Subsamples& subsamples,
                                          const Execution& execution) {
  design.require_finite();
  const Index size = std::ranges::max(subsamples.sizes());
  const Index workers = std::min<Index>(core::worker_count(execution), subsamples.count());
  const Index words =
      workers * size * (design.width() + 4 * size) + 3 * subsamples.count() * design.width();
  core::require_memory(8.0 * static_cast<double>(words), "least squares on every subsample",
                       "use fewer columns, candidates or threads");
  std::vector<Solution> solutions(subsamples.count());
  const auto solve = [&](Index j, int, const Execution& inner) {
    solutions[j] = solution_from(design, row_space_weights(design, subsamples.rows(j), inner));
  };
  core::parallel_polling(execution, subsamples.count(), solve, "fitting");
  return solutions;
}

struct Solutions {
  std::vector<Solution> each;
  // Those of the votes, if they joined the pass.
  Matrix vote_grams;
};

Solutions solve_all(const Design& design, const Subsamples& subsamples, const Execution& execution,
                    const RovePlan* joining = nullptr) {
  if (std::ranges::max(subsamples.sizes()) <= design.n_features())
    return {solve_in_row_spaces(design, subsamples, execution)};
  const Matrix grams = subsample_grams(design, subsamples, execution, joining);
  const Index count = subsamples.count();
  return {solve_from_grams(design, grams.view().middle_rows(0, count), execution),
          Matrix(grams.view().middle_rows(count, grams.rows() - count))};
}

}  // namespace

RoveResult<LinearModel> rove_least_squares(MatrixView x, VectorView y, RegressionLoss loss,
                                           const RoveOptions& options, const Execution& execution) {
  core::require(!options.discrete && !options.maximize,
                "least squares is continuous and minimises; leave discrete and maximize false");
  const Design design(x, y);
  RoveOptions completed = options;
  if (options.size_rule == SizeRule::automatic) completed.size_rule = SizeRule::ladder;
  completed.n_features = options.n_features.value_or(x.cols);
  const RovePlan plan(x.rows, completed);

  const bool squared = loss == RegressionLoss::squared_error;
  const bool votes_join = squared && votes_can_join_pass(design, plan) &&
                          grams_are_cheaper(plan, design.width(), plan.candidates().count());
  auto [solutions, vote_grams] =
      solve_all(design, plan.candidates(), execution, votes_join ? &plan : nullptr);
  RoveResult<LinearModel> result;
  std::vector<Index> labels;
  for (Solution& solution : solutions) {
    labels.push_back(solution.fit ? std::ssize(labels) : kAbstained);
    if (solution.fit) result.candidates.push_back(std::move(*solution.fit));
  }
  core::require(!result.candidates.empty(), "least squares overflows on every subsample; rescale ",
                "or remove the extremely large values of X and y");
  const Nominations nominations = nominate(labels);

  const Index count = std::ssize(result.candidates);
  Matrix weights(count, x.cols + 2);
  for (Index j = 0; j < count; ++j) {
    std::copy_n(solutions[nominations.subsamples[j]].weights.begin(), weights.cols(),
                weights.row(j).begin());
  }
  Matrix totals = total_losses(design, plan, weights, squared, execution, vote_grams);
  static_cast<RoveVote&>(result) = decide(plan, nominations, std::move(totals), execution,
                                          design.y_exponent() * (squared ? 2 : 1));
  return result;
}

std::vector<std::optional<LinearModel>> fit_least_squares(MatrixView x, VectorView y,
                                                          const Subsamples& subsamples,
                                                          const Execution& execution) {
  const Design design(x, y);
  core::require_count("the number of subsamples", subsamples.count(), 1, kMostCandidates);
  core::require_same_rows("X", x.rows, "the subsamples' data", subsamples.n_rows());
  std::vector<std::optional<LinearModel>> fits;
  for (Solution& solution : solve_all(design, subsamples, execution).each) {
    fits.push_back(std::move(solution.fit));
  }
  return fits;
}

Vector predict(const LinearModel& fit, MatrixView x, const Execution& execution) {
  core::require_shape("X", x);
  core::require(x.cols == std::ssize(fit.coefficients), "X has ", x.cols,
                " columns but the fit has ", fit.coefficients.size(), "; they must be the same");
  Vector predictions(x.rows);
  const auto predict_block = [&](Index begin, Index end, int) {
    core::require_finite("X", x.middle_rows(begin, end - begin), begin);
    for (Index i = begin; i < end; ++i) {
      predictions[i] = fit.intercept + core::dot(x.row(i), fit.coefficients);
      core::require(!std::isnan(predictions[i]), "the prediction for row ", i,
                    " of X overflows; rescale its extremely large values");
    }
  };
  core::parallel_blocks(execution, x.rows, core::ceil_div(1 << 17, x.cols + 1), predict_block);
  return predictions;
}

}  // namespace leaveout::voting
