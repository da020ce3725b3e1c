// The permutation tests of leaveout/exchangeability.hpp.
//
// If the scores are exchangeable, their order is one more random order, so its statistic is the
// strict maximum of 1,000 with probability at most 0.001. A random order "reaches" the statistic if
// its own is as large.
#include "leaveout/exchangeability.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/order/ranked_series.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"

namespace leaveout {
namespace {

using core::RankedSeries;

constexpr Index kMostDraws = 999;
constexpr Index kEnoughReached = 10;
// Orders whose statistics differ by rounding alone count as ties.
constexpr double kRounding = 1e-9;
// About 1 shuffled series in 250 has a larger statistic.
constexpr double kRemarkable = 3.5;
// In a fit, scores that differ by less than this share of a large one mostly tie.
constexpr double kResolution = 0x1p-13;
// Long enough to show dependence over 16 rows, and short enough to leave many runs to show drift.
constexpr Index kRunLength = 64;
// Below this many scores, starting threads costs more than the draws do.
constexpr Index kScoresForThreads = 20'000;

// Callers pass the seed that also chose their rows, so the draws keep off its first streams.
core::Random order_of_draw(std::uint64_t seed, Index draw) {
  return core::Random(seed, (std::uint64_t{1} << 40) + draw);
}

// The places depend on the length alone, so the chosen scores are exchangeable if all are.
Vector spread_runs(VectorView scores, Index most_scores) {
  const Index n = std::ssize(scores);
  const Index runs = n <= most_scores ? 1 : most_scores / kRunLength;
  const Index length = n <= most_scores ? n : kRunLength;
  Vector chosen(runs * length);
  for (Index run = 0; run < runs; ++run) {
    const Index first = run == 0 ? 0 : (n - length) * run / (runs - 1);
    for (Index i = 0; i < length; ++i) {
      const double score = scores[first + i];
      core::require(!std::isnan(score), "scores contains NaN at row ", first + i,
                    "; replace the value or remove the row");
      chosen[run * length + i] = score;
    }
  }
  return chosen;
}

// A fit's rounding errors depend on a row's position, so they would put tied scores in order.
Vector coarsened(Vector scores) {
  Vector sizes;
  for (const double score : scores) {
    if (std::isfinite(score)) sizes.push_back(std::abs(score));
  }
  const double step =
      sizes.empty() ? 0 : kResolution * core::select(sizes, std::ssize(sizes) * 9 / 10);
  if (step == 0) return scores;
  for (double& score : scores) score = std::floor(score / step + 0.5);
  return scores;
}

void find_p_value(const RankedSeries& series, std::uint64_t seed, const Execution& execution,
                  ExchangeabilityCheck& result) {
  const double observed = core::largest(result.statistics) - kRounding;
  const Index n = std::ssize(result.ranks);
  Execution run = execution;
  if (n < kScoresForThreads) run.threads = 1;
  const int workers = core::worker_count(run);
  core::require_memory(static_cast<double>(sizeof(RankedSeries::Row)) * n * workers,
                       "shuffling the scores", "use fewer scores or threads");
  std::vector<std::vector<RankedSeries::Row>> scratch(workers);
  Vector batch(workers);
  Index reached = 0;
  Index& drawn = result.n_permutations;
  while (drawn < kMostDraws && reached < kEnoughReached) {
    core::checkpoint(execution, "permutations", drawn, kMostDraws);
    const Index count = std::min<Index>(workers, kMostDraws - drawn);
    core::parallel_for(run, count, [&](Index task, int worker) {
      batch[task] = series.shuffled_statistic(order_of_draw(seed, drawn + task), scratch[worker]);
    });
    for (Index i = 0; i < count && reached < kEnoughReached; ++i, ++drawn) {
      reached += batch[i] >= observed ? 1 : 0;
    }
  }
  core::checkpoint(execution, "permutations", kMostDraws, kMostDraws);
  result.p_value = reached == kEnoughReached ? static_cast<double>(reached) / drawn
                                             : (reached + 1.0) / (kMostDraws + 1.0);
}

std::string finding_of(const OrderStatistics& statistics, double p_value) {
  if (p_value > 0.05) {
    return "no sign that the order matters; that proves nothing, since shuffled rows always look "
           "like this";
  }
  const double notable = std::min(kRemarkable, core::largest(statistics));
  const auto which = [&](double level, double spread) -> std::string {
    if (level < notable) return spread < notable ? "" : "spread";
    return spread < notable ? "level" : "level and spread";
  };
  const std::string drifting = which(statistics.level_drift, statistics.spread_drift);
  const std::string dependent = which(statistics.level_dependence, statistics.spread_dependence);
  std::string text =
      p_value > 0.01 ? "a weak sign that the order matters: " : "the order matters: ";
  if (!drifting.empty()) text += "the scores drift in " + drifting;
  if (!drifting.empty() && !dependent.empty()) text += "; ";
  if (!dependent.empty()) text += "nearby scores are related in " + dependent;
  return text;
}

}  // namespace

ExchangeabilityCheck check_exchangeability(VectorView scores, std::uint64_t seed,
                                           const Execution& execution) {
  core::require_count("the number of scores", std::ssize(scores), 2, kMostCheckedScores);
  core::require_no_nan("scores", scores);
  const RankedSeries series(scores);
  ExchangeabilityCheck result{.statistics = series.statistics(), .ranks = series.shares()};
  find_p_value(series, seed, execution, result);
  result.finding = finding_of(result.statistics, result.p_value);
  result.guarantee = {GuaranteeKind::finite_sample,
                      "if the scores are exchangeable, P(p_value <= a) <= a for every a",
                      {"the scores and their order were chosen without looking at the result",
                       "the probability is an average over the seed of the random orders"}};
  return result;
}

bool looks_ordered(VectorView scores, std::uint64_t seed, Index most_scores) {
  core::require_count("most_scores", most_scores, 2 * kRunLength, kMostCheckedScores);
  const RankedSeries series(coarsened(spread_runs(scores, most_scores)));
  const double observed = core::largest(series.statistics()) - kRounding;
  // This settles nearly all exchangeable scores without a draw, and can only remove alarms.
  if (observed < kRemarkable) return false;
  std::vector<RankedSeries::Row> scratch;
  for (Index draw = 0; draw < kMostDraws; ++draw) {
    if (series.shuffled_statistic(order_of_draw(seed, draw), scratch) >= observed) return false;
  }
  return true;
}

}  // namespace leaveout
