// ROVE: fit candidates on subsamples, then let small subsamples vote among them.
//
// On a voting subsample, a candidate's gap is its mean loss less the lowest mean loss of any
// candidate, and it gets the vote if its gap is at most ε. Most votes win; ties go to the smaller
// median gap, which is the ⌈n_votes/2⌉-th smallest, and then to the earlier candidate. The
// automatic ε is the lowest median gap: the least at which a candidate has half of the votes.
//
// ROVEs (split) fits on one random half of the rows and finds ε there, then votes on the other.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "leaveout/guarantee.hpp"
#include "leaveout/voting/candidates.hpp"

namespace leaveout::voting {

// The sizes of the candidates' subsamples, out of a pool of n rows.
enum class SizeRule {
  // MoVE's size for discrete answers, the ladder for native least squares, otherwise halves.
  automatic,
  halves,
  // n, then a geometric fall from 0.9n to n/64, none below min((n + d)/2, 3(d + 1)) for d
  // features. Small subsamples can miss every wild row, where halves seldom miss more than five.
  ladder,
};

struct RoveOptions {
  bool split = false;
  // Merges equal answers.
  bool discrete = false;
  // Reads the loss as a gain.
  bool maximize = false;
  std::optional<double> epsilon;
  Index n_candidates = 50;
  // One size for all or one for each candidate. If empty, size_rule sets them.
  std::vector<Index> candidate_sizes;
  SizeRule size_rule = SizeRule::automatic;
  // The ladder's d. Without it, the ladder stops at min(n/2, 30) rows.
  std::optional<Index> n_features;
  Index n_votes = 200;
  // The default is MoVE's size for the pool.
  std::optional<Index> vote_size;
  std::uint64_t seed = 0;
};

struct RoveVote {
  Index winner_index = 0;
  // One value for each candidate. A subsample may vote for several, so shares need not sum to 1.
  Vector vote_shares;
  Vector median_gaps;
  // The rows that each candidate was fitted on.
  std::vector<Index> candidate_sizes;
  double epsilon = 0;
  Nominations nominations;
  // Empty if the vote was decisive; otherwise why it was not, and what to do.
  std::vector<std::string> warnings;
  Guarantee guarantee;
};

template <class Answer>
struct RoveResult : RoveVote {
  std::vector<Answer> candidates;

  decltype(auto) winner() const { return candidates[winner_index]; }
};

// Checked options and the subsamples that follow from them. If the candidates' subsamples or the
// votes would hold the whole pool, there is one candidate, on all rows, and there are no votes.
class RovePlan {
 public:
  explicit RovePlan(Index n_rows, const RoveOptions& options = {});

  const RoveOptions& options() const { return options_; }
  const Subsamples& candidates() const { return candidates_; }
  const Subsamples& votes() const { return votes_; }
  // The votes on the first half that set ε; none unless split with an automatic ε.
  const Subsamples& calibration() const { return calibration_; }

 private:
  RoveOptions options_;
  Subsamples candidates_;
  Subsamples votes_;
  Subsamples calibration_;
};

// Gives the losses (candidates × rows) of the rows, in memory that lasts until its next call.
using BlockLosses = std::function<MatrixView(Rows)>;

// The second half of rove(), for callers who run the learner and the loss elsewhere. It asks for
// each row that some vote drew once, in blocks, on the calling thread. NaN is an error.
RoveVote count_rove(const RovePlan& plan, const Nominations& nominations, const BlockLosses& losses,
                    const Execution& execution = {});

// learn(Rows) returns an answer, or a std::optional of one, empty to abstain. loss(answer, row)
// returns a double. What they throw reaches the caller. With more than one thread they run
// concurrently.
template <class Learn, class Loss>
RoveResult<detail::AnswerOf<Learn>> rove(const Learn& learn, const Loss& loss, Index n_rows,
                                         const RoveOptions& options = {},
                                         const Execution& execution = {.threads = 1}) {
  const RovePlan plan(n_rows, options);
  RoveResult<detail::AnswerOf<Learn>> result;
  const Nominations nominations =
      detail::retrieve(plan.candidates(), learn, options.discrete, execution, result.candidates);
  const auto& candidates = result.candidates;
  Matrix block;
  const auto losses = [&](Rows rows) -> MatrixView {
    block = Matrix(std::ssize(candidates), std::ssize(rows));
    const auto score = [&](Index j) {
      for (Index i = 0; i < block.cols(); ++i) block(j, i) = loss(candidates[j], rows[i]);
    };
    detail::for_each_task(execution, block.rows(), score, {});
    return block;
  };
  static_cast<RoveVote&>(result) = count_rove(plan, nominations, losses, execution);
  return result;
}

}  // namespace leaveout::voting
