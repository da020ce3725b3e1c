// The gamblers of leaveout/conformal/drift.hpp.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "conformal/drift/rank_tree.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "leaveout/conformal/drift.hpp"

namespace leaveout::conformal {
namespace {

using core::require;

constexpr std::array kBoldness = {0.5, 0.75, 0.9};  // κ. A smaller one bets on a larger change.
constexpr Index kGamblersASide = kBoldness.size();
// Half of the stake is in play after this many steps.
constexpr double kHalfStakeSteps = 1000;
constexpr double kMostWealth = 1e100;
constexpr Index kStepsBetweenPolls = 4096;
// For each score held: itself, its evidence, and its place in the tree.
constexpr double kBytesAScore = 40;

// Strictly between 0 and 1, so that no payoff is infinite.
double tie_breaker(std::uint64_t seed, Index step) {
  return (static_cast<double>(core::Random(seed, step).bits() >> 12) + 0.5) * 0x1p-52;
}

// Settles the bets on the new score numbered `step`, and returns the wealth of each side.
std::array<double, 2> settle(Vector& wealth, const drift::Standing& standing, double share,
                             Index step) {
  const auto count = static_cast<double>(standing.lower + standing.equal + standing.higher);
  const std::array p_values = {(standing.higher + share * standing.equal) / count,
                               (standing.lower + (1 - share) * standing.equal) / count};
  const double stake = kHalfStakeSteps / ((step + kHalfStakeSteps) * (step + kHalfStakeSteps + 1));
  std::array<double, 2> sides{};
  for (Index side = 0; side < 2; ++side) {
    const double log_p = std::log(p_values[side]);
    for (Index k = 0; k < kGamblersASide; ++k) {
      const double payoff = kBoldness[k] * std::exp((kBoldness[k] - 1) * log_p);
      double& own = wealth[side * kGamblersASide + k];
      own = std::min((own + stake) * payoff, kMostWealth);
      sides[side] += own;
    }
  }
  return sides;
}

void require_room(Index n_scores) {
  require<SizeLimitExceeded>(n_scores <= kMostDriftScores, "the alarm would hold ", n_scores,
                             " scores, above the limit of ", kMostDriftScores,
                             "; start a new alarm, or give it a sample of the scores");
}

void require_memory_for(Index n_scores) {
  core::require_memory(kBytesAScore * static_cast<double>(n_scores), "keeping the scores",
                       "give the alarm a sample of them");
}

// Makes room for `more` values, by doubling, so that appending them cannot fail.
void make_room(Vector& values, std::size_t more) {
  if (values.size() + more > values.capacity()) {
    values.reserve(std::max(values.size() + more, 2 * values.size()));
  }
}

}  // namespace

DriftAlarm::DriftAlarm() = default;

DriftAlarm::DriftAlarm(VectorView scores, const DriftOptions& options) {
  core::require_fraction("confidence_level", options.confidence_level);
  require(!scores.empty(), "scores has 0 rows; give the scores of some held-out rows");
  require_room(std::ssize(scores));
  require_memory_for(std::ssize(scores));
  core::require_no_nan("scores", scores);
  state_ = {.options = options,
            .scores = Vector(scores.begin(), scores.end()),
            .wealth = Vector(2 * kGamblersASide)};
}

DriftAlarm DriftAlarm::resume(DriftState state) {
  core::require_fraction("confidence_level", state.options.confidence_level);
  require_room(std::ssize(state.scores));
  core::require_no_nan("scores", state.scores);
  const auto is_amount = [](double value) { return value >= 0 && value <= 2 * kMostWealth; };
  const Index steps = std::ssize(state.evidence);
  require(steps < std::ssize(state.scores) && std::ssize(state.wealth) == 2 * kGamblersASide &&
              std::ranges::all_of(state.wealth, is_amount) &&
              std::ranges::all_of(state.evidence, is_amount) &&
              (!state.alarm_step || (*state.alarm_step >= 0 && *state.alarm_step < steps)),
          "the saved alarm holds an impossible state");
  DriftAlarm alarm;
  alarm.state_ = std::move(state);
  return alarm;
}

DriftAlarm::DriftAlarm(const DriftAlarm& other) : state_(other.state_) {}
DriftAlarm::DriftAlarm(DriftAlarm&& other) noexcept = default;
DriftAlarm::~DriftAlarm() = default;

DriftAlarm& DriftAlarm::operator=(DriftAlarm other) noexcept {
  state_ = std::move(other.state_);
  tree_ = std::move(other.tree_);
  return *this;
}

const DriftState& DriftAlarm::state() const {
  // Only a move leaves an alarm without scores.
  return core::held_by("DriftAlarm", state_.scores.empty() ? nullptr : &state_);
}

bool DriftAlarm::update(VectorView new_scores, const Execution& execution) {
  const Index count = std::ssize(new_scores);
  require_room(std::ssize(state().scores) + count);
  require_memory_for(2 * count);
  core::require_no_nan("new_scores", new_scores);
  // Until the end, work goes into `next`. A throw loses only the tree, which is then built again.
  std::unique_ptr<drift::RankTree> tree = std::move(tree_);
  if (!tree) tree = std::make_unique<drift::RankTree>(state_.scores);
  DriftState next{.scores = Vector(new_scores.begin(), new_scores.end()),
                  .evidence = Vector(count),
                  .wealth = state_.wealth,
                  .alarm_step = state_.alarm_step,
                  .scores_rose = state_.scores_rose};
  const Index first = n_steps();
  for (Index i = 0; i < count; ++i) {
    if ((i + 1) % kStepsBetweenPolls == 0) core::checkpoint(execution);
    const Index step = first + i;
    const auto [high, low] = settle(next.wealth, tree->add(next.scores[i]),
                                    tie_breaker(state_.options.seed, step), step);
    const double held_back = kHalfStakeSteps / (step + 1 + kHalfStakeSteps);
    next.evidence[i] = (high + low) / (2 * kGamblersASide) + held_back;
    if (!next.alarm_step && next.evidence[i] >= threshold()) {
      next.alarm_step = step;
      next.scores_rose = high >= low;
    }
  }
  make_room(state_.scores, count);
  make_room(state_.evidence, count);
  state_.scores.insert(state_.scores.end(), next.scores.begin(), next.scores.end());
  state_.evidence.insert(state_.evidence.end(), next.evidence.begin(), next.evidence.end());
  state_.wealth = std::move(next.wealth);
  state_.alarm_step = next.alarm_step;
  state_.scores_rose = next.scores_rose;
  tree_ = std::move(tree);
  return alarmed();
}

Guarantee DriftAlarm::guarantee() const {
  Guarantee result{.kind = GuaranteeKind::finite_sample};
  result.statement = core::join(
      "if the reference and new scores are exchangeable, the alarm never sounds, "
      "however long it runs, with probability at least ",
      state_.options.confidence_level);
  result.assumptions = {
      "all scores come from one fixed model, which saw none of their rows",
      "which new scores are passed, and in what order, does not depend on their values",
      "the probability is an average over the seed that breaks ties"};
  return result;
}

}  // namespace leaveout::conformal
