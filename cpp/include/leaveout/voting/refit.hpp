// ROVE with a refit: the vote finds a start that wild rows have not spoiled, and the learner is
// then fitted on all the other rows.
//
// The spread of a fit is 1.4826 times its median absolute residual, over all rows. A round drops
// the rows whose residual is above `cut` spreads, and fits the rest. Rounds go on until the dropped
// rows stay the same or the spread is only rounding error, for at most kMostRefits fits.
//
// A fit lies too close to its own rows. So the spread leaves out the smallest residuals: one for
// each parameter or, in the first round and if they are more, those of the rows that the winner
// reproduces, up to the number that it was fitted on. If y has two values and the winner reproduces
// half of the rows, it has merely missed the rarer value, and the first round drops nothing.
//
// Nothing is proven: the result is no longer a candidate, and a rare real value looks just like a
// wild one.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "leaveout/voting/rove.hpp"

namespace leaveout::voting {

inline constexpr Index kMostRefits = 10;

struct RefitOptions {
  // At least 1. A lower cut catches milder outliers, and adds bias under skewed noise.
  double cut = 20;
  // For warnings: one for each column of x, or none.
  std::vector<std::string> column_names = {};
};

struct RefitReport {
  // The rows that the last fit left out, in increasing order.
  std::vector<Index> dropped_rows;
  // 0 only if the learner abstained at once, which leaves the winner as it was.
  Index n_refits = 0;
  // Why the dropped rows may be real, or why the rounds ended early.
  std::vector<std::string> warnings;
  Guarantee guarantee;
};

template <class Answer>
struct Refit : RefitReport {
  Answer fit;
};

// `vote` describes the start; `refit.fit` is the result.
template <class Answer>
struct RefittedRove {
  RoveResult<Answer> vote;
  Refit<Answer> refit;
};

// A model that starts as the winner of a vote.
struct RefitSteps {
  // Writes y less the model's prediction, for every row. NaN is an error.
  std::function<void(std::span<double>)> write_residuals;
  // Fits the model on all rows but these. False abstains, and must leave the model as it was.
  std::function<bool(Rows dropped)> fit_without;
  // How many numbers the model fits, if that is known.
  Index n_parameters = 0;
};

// The rounds, for callers who hold the model themselves. The winner was fitted on `winner_size`
// rows. The steps run on the calling thread.
RefitReport run_refit(VectorView y, Index winner_size, const RefitSteps& steps,
                      const RefitOptions& options = {}, const Execution& execution = {});

// The rows below n_rows that are not among `dropped`, which must be in increasing order.
std::vector<Index> kept_rows(Index n_rows, Rows dropped);

// A warning if the dropped rows hold most of a category: of one value in a column of x that has at
// most 10, or of all values but the usual one, if at most 10 of those are kept. x may contain NaN.
std::optional<std::string> lost_category_warning(MatrixView x, Rows dropped,
                                                 const std::vector<std::string>& column_names = {});

// learn(Rows) is as for rove(), and predict(answer, row) returns a double. The vote compares
// squared errors. This never sees x, so call lost_category_warning if x holds categories.
template <class Learn, class Predict>
RefittedRove<detail::AnswerOf<Learn>> rove_with_refit(const Learn& learn, const Predict& predict,
                                                      VectorView y, const RoveOptions& options = {},
                                                      const RefitOptions& refit_options = {},
                                                      const Execution& execution = {.threads = 1}) {
  using Answer = detail::AnswerOf<Learn>;
  if (options.maximize) throw InvalidArgument("a refit minimises errors; leave maximize false");
  const auto loss = [&](const Answer& answer, Index row) {
    const double residual = y[row] - predict(answer, row);
    return residual * residual;
  };
  RoveResult<Answer> vote = rove(learn, loss, std::ssize(y), options, execution);

  std::optional<Answer> fit = vote.winner();
  const auto write_residuals = [&](std::span<double> residuals) {
    for (Index row = 0; row < std::ssize(y); ++row) residuals[row] = y[row] - predict(*fit, row);
  };
  const auto fit_without = [&](Rows dropped) {
    std::optional<Answer> next = learn(Rows(kept_rows(std::ssize(y), dropped)));
    if (!next) return false;
    fit.emplace(std::move(*next));
    return true;
  };
  RefitReport report = run_refit(y, vote.candidate_sizes[vote.winner_index],
                                 {write_residuals, fit_without}, refit_options, execution);
  return {std::move(vote), {std::move(report), std::move(*fit)}};
}

}  // namespace leaveout::voting
