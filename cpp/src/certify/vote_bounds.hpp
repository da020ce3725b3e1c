// The two kinds of bound of learned_vote.hpp, once the votes have been counted.
#pragma once

#include <functional>

#include "certify/budget.hpp"
#include "leaveout/certify/learned_vote.hpp"

namespace leaveout::certify {

struct VoteProblem {
  // The weight on each row's label.
  VectorView support;
  Index distinct_voters = 0;
  VoteOptions options;
  MixingCurve beta;
  // rademacher_complexity on `count` rows that are `step` apart.
  std::function<double(Index step, Index count)> complexity;
};

// Each sets the terms and the sizes, spends from the budget, and explains a bound of 1 or more.
void bound_by_pac_bayes(const VoteProblem& problem, Budget& budget, VoteCertificate& result);
void bound_by_rademacher(const VoteProblem& problem, Budget& budget, VoteCertificate& result);

}  // namespace leaveout::certify
