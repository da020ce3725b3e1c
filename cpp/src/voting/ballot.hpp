// Sums the candidates' losses over ROVE's votes, reading each row's losses once.
//
// A vote is one small subsample of the rows; leaveout/voting/rove.hpp describes the method. Votes
// can overlap, so the rows that any of them drew are listed once, in order. Their losses are taken
// a tile at a time, a tile being few enough rows to stay in the cache, and every vote adds the
// tile's rows that it holds to its own totals. So the whole table of losses need never exist at
// once.
#pragma once

#include <cstdint>
#include <vector>

#include "leaveout/voting/rove.hpp"

namespace leaveout::voting {

// Wherever votes are numbered, those for calibration follow the others.
inline Index count_all_votes(const RovePlan& plan) {
  return plan.votes().count() + plan.calibration().count();
}
inline std::vector<Index> rows_of_vote(const RovePlan& plan, Index vote) {
  const Index n_votes = plan.votes().count();
  return (vote < n_votes ? plan.votes() : plan.calibration()).rows(vote % n_votes);
}

// The totals have a row for each vote, then one for each calibration vote, and a column for each
// candidate. (Calibration votes serve only to find ε, on the fitting half of a split.) Each row's
// smallest loss is subtracted from its losses before they are added. That changes no gap, and keeps
// a loss that is enormous for every candidate from swamping the other rows.
class Ballot {
 public:
  Ballot(const RovePlan& plan, Index n_candidates, const Execution& execution);

  // The rows that some vote drew.
  Rows rows() const { return rows_; }
  // The columns of losses and totals: the candidates, padded with copies of the last.
  Index width() const { return width_; }
  Matrix blank_totals() const { return {std::ssize(positions_), width_}; }

  // Adds rows()[begin, end) to the totals. fill(first, tile) writes the losses of rows()[first] and
  // those after it into tile (rows × width), without NaN and less each row's smallest.
  void add(Index begin, Index end, const std::function<void(Index, View<double>)>& fill,
           View<double> totals) const;

 private:
  Index width_;
  std::vector<Index> rows_;
  // For each vote, where its rows stand in rows_, and then the kernel's end marks.
  std::vector<std::vector<std::uint32_t>> positions_;
};

// The result, from totals whose unit is 2^unit_exponent. A plan without votes needs none.
RoveVote decide(const RovePlan& plan, const Nominations& nominations, Matrix totals,
                const Execution& execution, int unit_exponent = 0);

}  // namespace leaveout::voting
