// The Rademacher margin bound on the error of a weighted vote, as leaveout/certify/learned_vote.hpp
// states it.
//
// The stream is cut into pairs of consecutive blocks. The first blocks of the pairs lie a block's
// length apart, as do the second ones, so either set counts as independent at a price in failure
// probability. Longer blocks lower that price but leave fewer pairs. Unless the caller gives the
// length, it is chosen to minimise the terms of the bound that do not depend on the data, so the
// choice costs no confidence.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <queue>
#include <tuple>

#include "certify/ballots.hpp"
#include "certify/vote_bounds.hpp"
#include "core/checks.hpp"

namespace leaveout::certify {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Massart's bound on the Rademacher complexity of any `voters` voters.
double massart(Index voters, Index pairs) {
  return std::sqrt(2 * std::log(2.0 * voters) / static_cast<double>(pairs));
}

double confidence_term(double delta, Index pairs) {
  return delta > 0 ? 3 * std::sqrt(std::log(4 / delta) / (2.0 * pairs)) : kInfinity;
}

// The part of the bound that does not depend on the data, as a function of the block length.
struct Penalty {
  const VoteOptions& options;
  const MixingCurve& beta;
  Index n;
  double delta;

  Index pairs(Index length) const { return n / (2 * length); }
  double mixing(Index length) const {
    return pairs(length) > 1 ? 4.0 * (pairs(length) - 1) * beta(length) : 0;
  }
  // A lower bound on the penalty for all lengths from `shortest` to `longest`, if β does not rise.
  // It combines the most pairs with the least mixing cost, and is exact if the two lengths are
  // equal.
  double at_least(Index shortest, Index longest) const {
    return 4 / options.margin * massart(options.class_size, pairs(shortest)) +
           confidence_term(delta - mixing(longest), pairs(shortest));
  }
  double at(Index length) const { return at_least(length, length); }

  // Rounding the number of pairs down gives the penalty many local minima. So this is a branch and
  // bound: it splits the range with the least lower bound, until none can beat the best length
  // found by more than the relative `tolerance`.
  Index best_length(double tolerance) const {
    const Index first = first_that(n / 2, [&](Index length) { return mixing(length) < delta; });
    Index best = first;
    double lowest = at(first);
    std::priority_queue<std::tuple<double, Index, Index>> ranges;
    const auto add = [&](Index shortest, Index longest) {
      if (shortest <= longest) ranges.emplace(-at_least(shortest, longest), shortest, longest);
    };
    add(first + 1, n / 2);
    while (!ranges.empty() && -std::get<0>(ranges.top()) * (1 + tolerance) < lowest) {
      const auto [ignored, shortest, longest] = ranges.top();
      ranges.pop();
      const Index middle = std::min(2 * shortest, shortest + (longest - shortest) / 2);
      if (const double value = at(middle); value < lowest) {
        lowest = value;
        best = middle;
      }
      if (shortest < middle) add(shortest, middle);
      add(middle + 1, longest);
    }
    return best;
  }
};

double margin_loss(VectorView support, double margin) {
  double total = 0;
  for (const double p : support) total += std::clamp(1 - (2 * p - 1) / margin, 0.0, 1.0);
  return total / static_cast<double>(support.size());
}

// The simulated complexity, raised to cover the simulation's error except with probability delta.
double empirical_complexity(const VoteProblem& problem, Index length, Index pairs, double delta) {
  double bound = problem.complexity(2 * length, pairs) +
                 std::sqrt(-2 * std::log(delta) / static_cast<double>(kSignDraws * pairs));
  // If the class has more voters than there are distinct columns, a repeated column may stand for a
  // voter that was not passed. Massart's bound covers those unseen voters. The complexity of the
  // two sets together exceeds the larger of their own by at most the square root added here.
  const Index unseen = problem.options.class_size - problem.distinct_voters;
  if (unseen > 0) {
    bound = std::max(bound, massart(unseen, pairs)) + std::sqrt(2 * std::numbers::ln2 / pairs);
  }
  return std::min(bound, massart(problem.options.class_size, pairs));
}

}  // namespace

void bound_by_rademacher(const VoteProblem& problem, Budget& budget, VoteCertificate& result) {
  const VoteOptions& options = problem.options;
  const Index n = result.n_samples;
  const Penalty penalty{options, problem.beta, n, budget.left()};
  const Index length = options.block_length ? *options.block_length : penalty.best_length(1e-5);
  const Index pairs = penalty.pairs(length);
  budget.spend("mixing", penalty.mixing(length));
  const double worst_case = massart(options.class_size, pairs);
  double complexity = worst_case;
  if (options.method == VoteMethod::empirical_rademacher && budget.left() > 0) {
    const double delta = budget.left() / 10;
    budget.spend("monte_carlo", delta);
    complexity = empirical_complexity(problem, length, pairs, delta);
  }
  const double loss = margin_loss(problem.support.first(2 * pairs * length), options.margin);
  const double complexity_term = 4 / options.margin * complexity;
  const double confidence = confidence_term(budget.left(), pairs);
  result.block_length = length;
  result.effective_size = static_cast<double>(pairs);
  result.terms = {
      {"margin_loss", loss}, {"complexity", complexity_term}, {"confidence", confidence}};
  if (loss + complexity_term + confidence < 1 || budget.left() == 0) return;

  // The bound is vacuous. The rest finds out why, and how many rows would be enough.
  const double overall_loss = margin_loss(problem.support, options.margin);
  if (overall_loss >= 1) {
    result.reason = "no row has a positive margin";
    return;
  }
  result.reason = core::join("the stream is too short for this bound: its ", n, " rows make ",
                             pairs, " pairs of blocks; method='pac_bayes' needs far fewer");
  const MixingCurve rough_beta = interpolated_curve(problem.beta);
  result.rows_needed = rows_needed(n, [&](Index rows) {
    const Penalty longer{options, rough_beta, rows, penalty.delta};
    const Index best = longer.best_length(1e-2);
    // The measured complexity is taken to keep its ratio to Massart's bound.
    const double saved = (1 - complexity / worst_case) * 4 / options.margin *
                         massart(options.class_size, longer.pairs(best));
    return overall_loss + longer.at(best) - saved;
  });
}

}  // namespace leaveout::certify
