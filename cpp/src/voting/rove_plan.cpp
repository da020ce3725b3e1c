// Chooses the sizes of ROVE's subsamples, and the pool of rows from which each kind is drawn.
#include <cmath>

#include "core/checks.hpp"
#include "leaveout/voting/least_squares.hpp"
#include "leaveout/voting/rove.hpp"
#include "voting/rules.hpp"

namespace leaveout::voting {
namespace {

// Each kind of subsample has its own series of random streams, so that the kinds are independent.
enum Series : std::uint16_t { kCandidates, kVotes, kCalibration };

// The first candidate gets the whole pool, and the others' sizes fall geometrically from 0.9 to
// 1/64 of it, but not below `smallest`; with `to_floor` they always fall that far. Large candidates
// are accurate on clean data, and small ones have a chance of missing every wild row.
std::vector<Index> ladder(Index pool_size, Index count, std::optional<Index> n_features,
                          bool to_floor = false) {
  Index smallest = std::min<Index>(pool_size / 2, 30);
  if (n_features) {
    // Candidates that all hold every row would leave nothing to vote on.
    smallest = std::min({(pool_size + *n_features) / 2, 3 * (*n_features + 1), pool_size - 1});
  }
  constexpr double kTop = 0.9;
  const double floor_share = static_cast<double>(smallest) / static_cast<double>(pool_size);
  const double bottom = to_floor ? std::min(1.0 / 64, floor_share) : 1.0 / 64;
  std::vector<Index> sizes(count, pool_size);
  for (Index j = 1; j < count; ++j) {
    const double depth = static_cast<double>(j - 1) / std::max<Index>(count - 2, 1);
    const double size = static_cast<double>(pool_size) * kTop * std::pow(bottom / kTop, depth);
    // The nudge keeps a whole number whole, whichever way pow rounds.
    sizes[j] = std::max({Index{1}, smallest, static_cast<Index>(size * (1 + 1e-12))});
  }
  return sizes;
}

std::vector<Index> candidate_sizes(Index pool_size, const RoveOptions& options) {
  const Index count = options.n_candidates;
  const std::vector<Index>& given = options.candidate_sizes;
  for (const Index size : given) require_size("candidate_size", size, pool_size);
  if (given.size() == 1) return std::vector(count, given[0]);
  if (!given.empty()) {
    core::require(std::ssize(given) == count, "candidate_size has ", given.size(),
                  " sizes but n_candidates=", count, "; give one size, or one for each candidate");
    return given;
  }
  if (options.size_rule == SizeRule::ladder) return ladder(pool_size, count, options.n_features);
  const bool small = options.discrete && options.size_rule == SizeRule::automatic;
  return std::vector(count,
                     small ? default_vote_size(pool_size) : std::max<Index>(1, pool_size / 2));
}

// Checks the options that are not sizes.
Index checked_pool_size(Index n_rows, const RoveOptions& options) {
  core::require_count("n_rows", n_rows, 1, kMostRows);
  core::require_count("n_candidates", options.n_candidates, 1, kMostCandidates);
  core::require_count("n_votes", options.n_votes, 1, kMostSubsamples);
  core::require_count("n_features", options.n_features.value_or(0), 0, Index{1} << 53);
  const double epsilon = options.epsilon.value_or(0);
  core::require(epsilon >= 0 && std::isfinite(epsilon), "epsilon=", epsilon,
                " must be finite and at least 0");
  return options.split ? std::max<Index>(1, n_rows / 2) : n_rows;
}

}  // namespace

RoveOptions options_before_refit(Index n_rows, Index n_features, RoveOptions options) {
  options.n_features = options.n_features.value_or(n_features);
  const Index pool_size = checked_pool_size(n_rows, options);
  options.vote_size = options.vote_size.value_or(std::min<Index>(4, default_vote_size(pool_size)));
  if (options.candidate_sizes.empty() && options.size_rule == SizeRule::automatic) {
    options.candidate_sizes = ladder(pool_size, options.n_candidates, options.n_features, true);
  }
  return options;
}

RovePlan::RovePlan(Index n_rows, const RoveOptions& options) : options_(options) {
  const Index pool_size = checked_pool_size(n_rows, options);
  std::vector<Index> sizes = candidate_sizes(pool_size, options);
  const Index vote_size = options.vote_size.value_or(default_vote_size(pool_size));
  require_size("vote_size", vote_size, pool_size);
  if (vote_size == pool_size || std::ranges::min(sizes) == pool_size) {
    candidates_ = Subsamples(n_rows, {n_rows}, options.seed);
    return;
  }

  // A vote too large for memory is refused now, before any fit is wasted on it. It needs the
  // votes' rows, and a few tables of their totals.
  const bool calibrates = options.split && !options.epsilon;
  const auto n_votes = static_cast<double>(options.n_votes * (calibrates ? 2 : 1));
  const double draws = n_votes * static_cast<double>(vote_size);
  core::require_memory(4 * draws + 8 * std::min(draws, static_cast<double>(n_rows)) +
                           24 * n_votes * static_cast<double>(options.n_candidates),
                       "the vote", "lower n_votes, vote_size or n_candidates");

  const Pool fitting = options.split ? Pool::first_half : Pool::all_rows;
  const Pool voting = options.split ? Pool::second_half : Pool::all_rows;
  const std::vector<Index> vote_sizes(options.n_votes, vote_size);
  candidates_ = Subsamples(n_rows, std::move(sizes), options.seed, fitting, kCandidates);
  votes_ = Subsamples(n_rows, vote_sizes, options.seed, voting, kVotes);
  if (calibrates)
    calibration_ = Subsamples(n_rows, vote_sizes, options.seed, fitting, kCalibration);
}

}  // namespace leaveout::voting
