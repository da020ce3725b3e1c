// MoVE: the most frequent answer of a learner over random subsamples, the first seen on a tie.
//
// The chance that it is a bad one falls exponentially in min(n/k, B), for B subsamples of k out of
// n independent rows, however heavy their tails: see tail_bound.hpp. The method is from Qian, Ying,
// Lam and Yin, "Subsampled Ensemble Can Improve Generalization Tail Exponentially".
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "leaveout/guarantee.hpp"
#include "leaveout/voting/candidates.hpp"

namespace leaveout::voting {

struct MoveOptions {
  Index n_subsamples = 200;
  // The default is max(1, min(n/5, max(30, n/200))), rounded down.
  std::optional<Index> subsample_size;
  std::uint64_t seed = 0;
};

struct MoveVote {
  Index winner_index = 0;
  // For each candidate, the share of all subsamples, abstentions included, that gave it.
  Vector vote_shares;
  Nominations nominations;
  // Empty if the vote was decisive; otherwise why it was not, and what to do.
  std::vector<std::string> warnings;
  Guarantee guarantee;
};

template <class Answer>
struct MoveResult : MoveVote {
  std::vector<Answer> candidates;

  decltype(auto) winner() const { return candidates[winner_index]; }
};

// The two halves of move(), for callers who run the learner elsewhere. Subsamples that would hold
// every row are replaced by a single one.
Subsamples plan_move(Index n_rows, const MoveOptions& options = {});
MoveVote count_move(const Subsamples& subsamples, const Nominations& nominations);

// learn(Rows) returns an answer that compares with < and ==, or a std::optional of one, empty to
// abstain. What it throws reaches the caller. With more than one thread it runs concurrently.
template <class Learn>
  requires std::totally_ordered<detail::AnswerOf<Learn>>
MoveResult<detail::AnswerOf<Learn>> move(const Learn& learn, Index n_rows,
                                         const MoveOptions& options = {},
                                         const Execution& execution = {.threads = 1}) {
  const Subsamples subsamples = plan_move(n_rows, options);
  MoveResult<detail::AnswerOf<Learn>> result;
  static_cast<MoveVote&>(result) = count_move(
      subsamples, detail::retrieve(subsamples, learn, true, execution, result.candidates));
  return result;
}

}  // namespace leaveout::voting
