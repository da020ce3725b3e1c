#include <algorithm>
#include <limits>
#include <memory>

#include "check.hpp"
#include "leaveout/voting/move.hpp"
#include "leaveout/voting/rove.hpp"
#include "leaveout/voting/tail_bound.hpp"

namespace leaveout::voting {
namespace {

using test::kInf;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Candidates by votes.
std::vector<Vector> slow_gaps(const Matrix& losses, const Subsamples& votes) {
  std::vector<Vector> gaps(losses.cols());
  for (Index b = 0; b < votes.count(); ++b) {
    Vector totals(losses.cols());
    for (const Index row : votes.rows(b)) {
      const double least = std::ranges::min(losses.row(row));
      for (Index j = 0; j < losses.cols(); ++j) {
        if (losses(row, j) != least) totals[j] += losses(row, j) - least;
      }
    }
    const double best = std::ranges::min(totals);
    for (Index j = 0; j < losses.cols(); ++j) {
      gaps[j].push_back(totals[j] == best ? 0 : (totals[j] - best) / votes.sizes()[b]);
    }
  }
  return gaps;
}

// Candidate j is told apart by its size, j + 1, and its losses are column j.
RoveResult<Index> vote_on(const Matrix& losses, const RoveOptions& options, int threads) {
  return rove([](Rows rows) { return std::ssize(rows) - 1; },
              [&](Index j, Index row) { return losses(row, j); }, losses.rows(), options,
              {.threads = threads});
}

TEST(voting_rove_matches_brute_force_on_extreme_losses) {
  const Vector extremes = {kInf, -kInf, 1e308, -1e308, 1e15, 5e-324, 0};
  core::Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const Index count = 1 + random.below(19);
    const Index n = trial == 0 ? 40000 : 40 + random.below(200);
    Matrix losses = test::random_matrix(random, n, count);
    for (Index wild = random.below(n / 4); wild > 0; --wild) {
      losses(random.below(n), random.below(count)) = extremes[random.below(7)];
    }
    RoveOptions options{.split = trial % 2 == 1, .n_candidates = count, .seed = random.bits()};
    if (trial > 0) options.n_votes = 1 + random.below(30);
    for (Index j = 0; j < count; ++j) options.candidate_sizes.push_back(j + 1);

    const RovePlan plan(n, options);
    double epsilon = kInf;
    for (Vector gaps : slow_gaps(losses, options.split ? plan.calibration() : plan.votes())) {
      std::ranges::sort(gaps);
      epsilon = std::min(epsilon, gaps[(options.n_votes + 1) / 2 - 1]);
    }
    const auto result = vote_on(losses, options, 1 + trial % 3);
    const std::vector<Vector> gaps = slow_gaps(losses, plan.votes());
    CHECK(result.epsilon == epsilon);
    for (Index j = 0; j < count; ++j) {
      const auto votes = std::ranges::count_if(gaps[j], [&](double gap) { return gap <= epsilon; });
      CHECK(result.vote_shares[j] == static_cast<double>(votes) / options.n_votes);
    }
    CHECK(result.vote_shares[result.winner()] == std::ranges::max(result.vote_shares));
  }
}

TEST(voting_move_counts_answers_and_abstentions) {
  const auto learn = [](Rows rows) -> std::optional<std::string> {
    if (rows[0] == 0) return std::nullopt;
    return rows[0] < 4 ? "low" : "high";
  };
  const MoveOptions options{.n_subsamples = 1000, .subsample_size = 1};
  const auto result = voting::move(learn, 10, options);
  CHECK(result.winner() == "high" && result.candidates.size() == 2 && result.warnings.empty());
  CHECK_NEAR(result.vote_shares[result.winner_index], 0.6, 4 * 0.016);
  CHECK_NEAR(result.nominations.n_abstentions, 100, 4 * 9.5);
  CHECK(voting::move(learn, 10, options, {.threads = 3}).vote_shares == result.vote_shares);
  CHECK(voting::move([](Rows) { return true; }, 10).winner());
}

TEST(voting_rove_takes_answers_that_only_move_and_merges_those_that_compare) {
  struct Boxed {
    std::unique_ptr<Index> row;
  };
  const auto box = [](Rows rows) { return Boxed{std::make_unique<Index>(rows[0])}; };
  const auto unbox = [](const Boxed& answer, Index) { return static_cast<double>(*answer.row); };
  CHECK(*rove(box, unbox, 100).winner().row == 0);
  CHECK_REJECTS("compare with <", rove(box, unbox, 100, {.discrete = true}));
  const auto parity = rove([](Rows rows) { return rows[0] % 2; }, [](Index j, Index) { return j; },
                           100, {.discrete = true, .maximize = true});
  CHECK(parity.candidates.size() == 2 && parity.winner() == 1);
}

TEST(voting_rejects_bad_input) {
  const auto zero = [](Rows) { return 0.0; };
  const auto flat = [](double, Index) { return 0.0; };
  CHECK_REJECTS("own error",
                voting::move([](Rows) -> int { throw InvalidArgument("own error"); }, 9));
  CHECK_REJECTS("NaN", voting::move([](Rows) { return Vector{kNan}; }, 9));
  CHECK_REJECTS("abstained on all", voting::move([](Rows) { return std::optional<int>(); }, 9));
  CHECK_REJECTS("subsample_size=10", voting::move(zero, 9, {.subsample_size = 10}));
  CHECK_REJECTS("n_rows=-1", rove(zero, flat, -1));
  CHECK_REJECTS("epsilon=NaN", rove(zero, flat, 9, {.epsilon = kNan}));
  CHECK_REJECTS("has 2 sizes", rove(zero, flat, 9, {.candidate_sizes = {1, 2}}));
  CHECK_REJECTS("n_votes=0", rove(zero, flat, 9, {.n_votes = 0}));
  CHECK_REJECTS("candidate 0", rove(zero, [](double, Index) { return kNan; }, 9));

  const RovePlan plan(9, {.n_candidates = 1});
  const BlockLosses nothing = [](Rows) { return MatrixView(); };
  CHECK_REJECTS("losses has shape (0, 0)", count_rove(plan, {{0}, {1}}, nothing));
  CHECK_REJECTS("losses is empty", count_rove(plan, {{0}, {1}}, {}));
  CHECK_REJECTS("do not account", count_rove(plan, {{1}, {1}}, nothing));
  CHECK_REJECTS("do not account", count_move(plan_move(9), {{0}, {199}}));
  CHECK_REJECTS("one size", count_move(Subsamples(9, {1, 2}, 0), {{0}, {2}}));
}

TEST(voting_tail_bound_is_a_probability_that_falls_with_more_rows) {
  core::Random random(2);
  for (int trial = 0; trial < 10; ++trial) {
    const double p_bad = 0.5 * std::pow(random.uniform(), trial * 9 + 1);
    const double p_best = p_bad + (1 - 2 * p_bad) * random.uniform();
    const Index n = 1 + random.below(100);
    const Index votes = 1 + random.below(Index{1} << (5 * trial));
    const double few = log_vote_tail_bound(p_best, p_bad, {n, 1, votes});
    const double many = log_vote_tail_bound(p_best, p_bad, {4 * n, 1, votes});
    CHECK(few <= 0 && few >= n * std::log(p_bad) && many <= few + 1e-3);
  }
  CHECK_REJECTS("p_best=NaN", vote_tail_bound(kNan, 0.1, {9, 1, 1}));
  CHECK_REJECTS("n_samples=0", vote_tail_bound(0.5, 0.1, {}));
}

}  // namespace
}  // namespace leaveout::voting
