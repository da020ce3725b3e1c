// Turns the summed losses of ROVE's votes into a winner, by the rule in leaveout/voting/rove.hpp,
// and warns if the outcome was not decisive. A candidate's gap on a vote is its mean loss there
// less the best candidate's.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "voting/ballot.hpp"
#include "voting/rounding_ties.hpp"
#include "voting/rules.hpp"

namespace leaveout::voting {
namespace {

constexpr std::string_view kOpening = "the vote was not decisive: ";

void turn_into_gaps(View<double> totals, Index vote_size) {
  for (Index b = 0; b < totals.rows; ++b) {
    const double lowest = std::ranges::min(totals.row(b));
    for (double& total : totals.row(b)) {
      // The comparison keeps ∞ − ∞ from giving NaN.
      total = total == lowest ? 0 : (total - lowest) / static_cast<double>(vote_size);
    }
  }
}

Vector median_gaps(MatrixView gaps) {
  Vector medians(gaps.cols);
  Vector column(gaps.rows);
  for (Index j = 0; j < gaps.cols; ++j) {
    for (Index b = 0; b < gaps.rows; ++b) column[b] = gaps(b, j);
    medians[j] = core::select(column, (gaps.rows - 1) / 2);
  }
  return medians;
}

std::vector<std::string> doubts(MatrixView gaps, double epsilon, const std::vector<Index>& votes,
                                Index winner, const RoveOptions& options) {
  if (gaps.cols == 1) {
    if (options.discrete) return {};  // The subsamples agree.
    return {core::join(kOpening, "there was only one candidate. Raise n_candidates, or ",
                       "candidate_size if the others abstained")};
  }
  if (std::ranges::min(votes) == gaps.rows) {
    return {core::join(kOpening, "every candidate got every vote. ",
                       options.epsilon ? "Lower epsilon" : "The loss does not tell them apart")};
  }
  if (4 * votes[winner] < gaps.rows) {
    return {core::join(kOpening, "the winner has only ", votes[winner], " of ", gaps.rows,
                       " votes. Raise ", options.epsilon ? "epsilon" : "vote_size")};
  }
  // Continuous candidates are close to each other by design, so a near tie is no news.
  if (!options.discrete) return {};
  for (Index j = 0; j < gaps.cols; ++j) {
    Index disputed = 0;
    for (Index b = 0; b < gaps.rows; ++b) {
      disputed += (gaps(b, j) <= epsilon) != (gaps(b, winner) <= epsilon);
    }
    if (j != winner && too_close(votes[winner] - votes[j], disputed)) {
      return {core::join(kOpening, "the winner has ", votes[winner], " of ", gaps.rows,
                         " votes and candidate ", j, " has ", votes[j],
                         ", so another seed may reverse them. Raise n_votes or vote_size")};
    }
  }
  return {};
}

Guarantee rove_guarantee(Index vote_size) {
  Guarantee guarantee;
  guarantee.kind = GuaranteeKind::heuristic;
  guarantee.statement =
      core::join("the winner is the candidate most often within epsilon of the best on ", vote_size,
                 " rows; no bound on its error is proven");
  guarantee.assumptions = {
      "the rows are i.i.d.",
      "what is typically best on that many rows is what is wanted; skewed noise and rare "
      "events make it differ from what is best on average"};
  return guarantee;
}

}  // namespace

RoveVote decide(const RovePlan& plan, const Nominations& nominations, Matrix totals,
                const Execution& execution, int unit_exponent) {
  const RoveOptions& options = plan.options();
  const Index count = std::ssize(nominations.subsamples);
  const Index n_votes = plan.votes().count();
  RoveVote vote{.nominations = nominations};
  vote.candidate_sizes = core::gather<Index>(plan.candidates().sizes(), nominations.subsamples);
  if (n_votes == 0) {
    vote.vote_shares = {1.0};
    vote.median_gaps = {0.0};
    vote.epsilon = options.epsilon.value_or(0);
    vote.warnings = {no_vote_warning(plan.candidates().n_rows())};
    vote.guarantee = no_vote_guarantee();
    return vote;
  }

  const Index vote_size = plan.votes().sizes()[0];
  const View<double> all_gaps = totals.view().block(0, 0, totals.rows(), count);
  turn_into_gaps(all_gaps, vote_size);
  const View<double> gaps = all_gaps.middle_rows(0, n_votes);
  const bool interpolating = tie_rounding_errors(plan, nominations, gaps, execution);
  // The last n_votes rows are the calibration votes if there are any, and else the votes.
  const double epsilon =
      options.epsilon
          ? std::ldexp(*options.epsilon, -unit_exponent)
          : std::ranges::min(median_gaps(all_gaps.middle_rows(all_gaps.rows - n_votes, n_votes)));

  std::vector<Index> votes(count);
  for (Index b = 0; b < n_votes; ++b) {
    for (Index j = 0; j < count; ++j) votes[j] += gaps(b, j) <= epsilon;
  }
  const Vector medians = median_gaps(gaps);
  const auto rank = [&](Index j) { return std::tuple(-votes[j], medians[j]); };
  for (Index j = 0; j < count; ++j) {
    if (rank(j) < rank(vote.winner_index)) vote.winner_index = j;
    vote.vote_shares.push_back(static_cast<double>(votes[j]) / static_cast<double>(n_votes));
    vote.median_gaps.push_back(std::ldexp(medians[j], unit_exponent));
  }
  vote.epsilon = options.epsilon.value_or(std::ldexp(epsilon, unit_exponent));
  vote.warnings = doubts(gaps, epsilon, votes, vote.winner_index, options);
  if (interpolating && medians[vote.winner_index] == 0) {
    vote.warnings = {
        core::join(kOpening, "the candidates reproduce the rows that they were ",
                   "fitted on, up to rounding, so the winner is the one that saw the ",
                   "most voting rows. Use fewer columns, a penalised learner, or split")};
  }
  vote.guarantee = rove_guarantee(vote_size);
  return vote;
}

}  // namespace leaveout::voting
