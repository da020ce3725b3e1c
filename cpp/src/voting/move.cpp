#include "leaveout/voting/move.hpp"

#include "core/checks.hpp"
#include "voting/rules.hpp"

namespace leaveout::voting {
namespace {

std::vector<std::string> doubts(const Nominations& nominations, Index winner, Index n_subsamples) {
  const Index most = nominations.counts[winner];
  if (most == 1 && nominations.counts.size() > 1) {
    return {core::join("the vote was not decisive: no answer came up twice in ", n_subsamples,
                       " subsamples. Use rove for continuous answers, or round them with a key")};
  }
  Index second = 0;
  for (Index j = 0; j < std::ssize(nominations.counts); ++j) {
    if (j != winner) second = std::max(second, nominations.counts[j]);
  }
  if (!too_close(most - second, most + second)) return {};
  return {core::join("the vote was not decisive: the winner has ", most, " of ", n_subsamples,
                     " votes and the runner-up ", second,
                     ", so another seed may reverse them. Raise n_subsamples or subsample_size")};
}

Guarantee move_guarantee(const Subsamples& subsamples) {
  const Index size = subsamples.sizes()[0];
  Guarantee guarantee;
  guarantee.kind = GuaranteeKind::finite_sample;
  guarantee.statement =
      core::join("the winner is bad with probability at most vote_tail_bound(p_best, p_bad, ",
                 "n_samples=", subsamples.n_rows(), ", subsample_size=", size,
                 ", n_subsamples=", subsamples.count(), ")");
  guarantee.assumptions = {
      ("the rows are i.i.d., and each answer depends only on its own subsample and fresh "
       "randomness"),
      core::join("on ", size, " fresh rows, the likeliest answer has probability p_best and ",
                 "all bad ones together p_bad; the vote shares are not these probabilities"),
      "answers that count as the same are all good or all bad",
      "the probability is an average over the seed of the subsamples, as well as over the rows",
      ("the learner, the options, the seed and what counts as bad were chosen without looking at "
       "these rows")};
  return guarantee;
}

}  // namespace

Subsamples plan_move(Index n_rows, const MoveOptions& options) {
  core::require_count("n_rows", n_rows, 1, kMostRows);
  core::require_count("n_subsamples", options.n_subsamples, 1, kMostSubsamples);
  const Index size = options.subsample_size.value_or(default_vote_size(n_rows));
  require_size("subsample_size", size, n_rows);
  return {n_rows, std::vector(size == n_rows ? 1 : options.n_subsamples, size), options.seed};
}

MoveVote count_move(const Subsamples& subsamples, const Nominations& nominations) {
  require_nominations(nominations, subsamples);
  const Index size = subsamples.sizes()[0];
  core::require(subsamples.pool() == Pool::all_rows &&
                    std::ranges::count(subsamples.sizes(), size) == subsamples.count(),
                "the subsamples must have one size and draw from all rows; use plan_move");
  MoveVote vote{.nominations = nominations};
  vote.winner_index = std::ranges::max_element(nominations.counts) - nominations.counts.begin();
  for (const Index votes : nominations.counts) {
    vote.vote_shares.push_back(static_cast<double>(votes) / subsamples.count());
  }
  const bool held = size < subsamples.n_rows();
  vote.warnings = held ? doubts(nominations, vote.winner_index, subsamples.count())
                       : std::vector{no_vote_warning(size)};
  vote.guarantee = held ? move_guarantee(subsamples) : no_vote_guarantee();
  return vote;
}

}  // namespace leaveout::voting
