#include "leaveout/certify/learned_vote.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "certify/ballots.hpp"
#include "certify/order_warning.hpp"
#include "certify/vote_bounds.hpp"
#include "core/checks.hpp"

namespace leaveout::certify {
namespace {

using core::join;
using core::require;

void check_options(const VoteOptions& options, Index rows, Index voters) {
  const bool paired = options.method != VoteMethod::pac_bayes;
  require(rows >= (paired ? 2 : 1), "votes has ", rows, " rows; at least ", paired ? 2 : 1,
          " required");
  core::require_count("the number of columns of votes", voters, 1, kMostVoters);
  core::require_fraction("confidence_level", options.confidence_level);
  require(options.class_size >= 1, "class_size=", options.class_size,
          " must be at least 1; it counts every voter that the learner could have picked");
  require(options.margin > 0 && options.margin <= 1, "margin=", options.margin,
          " must be above 0 and at most 1");
  const Index longest = paired ? rows / 2 : rows;
  const Index length = options.block_length.value_or(1);
  require(length >= 1 && length <= longest, "block_length=", length, " must be from 1 to ", longest,
          " for ", rows, " rows");
  require(options.method != VoteMethod::empirical_rademacher || options.class_size <= voters,
          "method='empirical_rademacher' needs the votes of the whole class, but class_size=",
          options.class_size, " and votes has ", voters,
          " columns; pass them all, with weight 0 where unused, or use method='pac_bayes'");
}

Vector normalised(VectorView weights, Index voters) {
  Vector shares(voters, 1.0);
  if (!weights.empty()) {
    require(std::ssize(weights) == voters, "weights has ", weights.size(), " values but votes has ",
            voters, " columns; give one weight for each voter");
    for (Index j = 0; j < voters; ++j) {
      require(weights[j] >= 0 && std::isfinite(weights[j]), "weights contains ", weights[j],
              " for voter ", j,
              "; weights must be finite and at least 0 (for a negative one, put "
              "the opposite voter in the class)");
    }
    const double largest = std::ranges::max(weights);
    require(largest > 0, "weights are all 0; at least one must be positive");
    for (Index j = 0; j < voters; ++j) shares[j] = weights[j] / largest;
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= total;
  return shares;
}

const char* name_of(VoteMethod method) {
  if (method == VoteMethod::pac_bayes) return "pac_bayes";
  return method == VoteMethod::rademacher ? "rademacher" : "empirical_rademacher";
}

std::vector<std::string> assumptions_of(const VoteOptions& options) {
  std::vector<std::string> lines = {join("every voter belongs to a class of ", options.class_size,
                                         " that was fixed before these rows and independently of "
                                         "them, so not fitted to their recent past"),
                                    "each voter predicts each row from that row alone"};
  if (options.method != VoteMethod::pac_bayes) {
    lines.push_back(join("margin=", options.margin, " was chosen without looking at these rows"));
  }
  if (options.block_length) {
    lines.emplace_back("block_length was chosen without looking at these rows");
  }
  if (options.method == VoteMethod::empirical_rademacher) {
    lines.emplace_back(
        "the confidence is an average over the seed of the random signs, which was chosen without "
        "looking at these rows");
  }
  return lines;
}

template <class Label>
VoteCertificate certify(const Ballots<Label>& ballots, VectorView weights,
                        const Dependence& dependence, const VoteOptions& options,
                        const Execution& execution) {
  const View<const Label> votes = ballots.votes;
  core::require_shape("votes", votes);
  core::require_same_rows("votes", votes.rows, "y", std::ssize(ballots.labels));
  check_options(options, votes.rows, votes.cols);
  VoteProblem problem{.options = options, .beta = dependence.mixing_curve(execution)};
  Tally counted = tally(ballots, normalised(weights, votes.cols), execution);
  require(options.class_size >= counted.distinct_voters, "class_size=", options.class_size,
          " is below the ", counted.distinct_voters,
          " distinct voters in votes; it counts every voter that the learner could have picked");
  problem.support = counted.support;
  problem.distinct_voters = counted.distinct_voters;
  problem.complexity = [&](Index step, Index count) {
    return rademacher_complexity(ballots, step, count, options.seed, execution);
  };

  VoteCertificate result;
  result.estimate = counted.error;
  result.method = name_of(options.method);
  result.confidence_level = options.confidence_level;
  result.n_samples = votes.rows;
  result.divergence =
      std::max(0.0, std::log(static_cast<double>(options.class_size)) - counted.entropy);
  Budget budget(1 - options.confidence_level, dependence, std::nullopt, execution);
  const bool pac_bayes = options.method == VoteMethod::pac_bayes;
  (pac_bayes ? bound_by_pac_bayes : bound_by_rademacher)(problem, budget, result);
  if (budget.left() == 0) result.reason = budget.shortfall();
  conclude(result, budget, dependence, assumptions_of(options));
  if (options.check_order) result.warnings = order_warnings(counted.errors, dependence);
  result.margins = std::move(counted.support);
  for (double& value : result.margins) value = 2 * value - 1;
  return result;
}

}  // namespace

VoteCertificate certify_vote(View<const std::int32_t> votes, std::span<const std::int32_t> labels,
                             VectorView weights, const Dependence& dependence,
                             const VoteOptions& options, const Execution& execution) {
  return certify<std::int32_t>({votes, labels}, weights, dependence, options, execution);
}

VoteCertificate certify_vote(View<const std::int8_t> votes, std::span<const std::int8_t> labels,
                             VectorView weights, const Dependence& dependence,
                             const VoteOptions& options, const Execution& execution) {
  return certify<std::int8_t>({votes, labels}, weights, dependence, options, execution);
}

}  // namespace leaveout::certify
