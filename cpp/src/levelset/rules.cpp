// MLSA over a class of rules that is too large to list; see leaveout/levelset/rules.hpp.
//
// cuts.hpp finds the least loss, and the groups of rules that come near it. Rows are then taken in
// batches. For each batch, tally.hpp counts the rules that predict 1 on each row, shell by shell,
// and ballot.hpp elects the row's label from those counts. The census, which is the number of rules
// at each excess over the least loss, gives the count that predicts 0 and the sizes of the level
// sets.
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "levelset/summary.hpp"
#include "levelset/tally.hpp"

namespace leaveout::levelset {
namespace {

using Labels = std::span<const std::uint8_t>;

struct Election {
  std::vector<std::uint8_t> winners;
  std::vector<Index> census;
  Vector tolerance_losses;
};

void add_to(std::span<Index> sums, const Index* terms) {
  for (Index s = 0; s < std::ssize(sums); ++s) sums[s] += terms[s];
}

// A batch should be small enough for its tally to stay in the cache. But every batch enumerates the
// rules again, so where that cost grows with the number of rows, the batches must grow too.
Index batch_rows(const RuleModel& model) {
  const Index share = model.n_rows / 128;
  if (model.rule_class == RuleClass::pairs) return std::max<Index>(8192, share);
  return std::max<Index>(2048, std::min(share, std::ssize(model.cuts) / 16));
}

// Elects a batch of rows, leaving each out if `y` is given, and returns the rules at each excess.
// There is a tally and a ballot for each of the execution's workers.
std::vector<Index> elect_batch(const RuleModel& model, const Shells& shells, MatrixView x, Labels y,
                               std::span<std::uint8_t> winners, std::span<Tally> tallies,
                               std::span<Ballot> ballots, const Execution& execution) {
  const Index width = shells.size();
  for (Tally& tally : tallies) tally.clear();
  tallies[0].add_constants(x);
  const auto add_group = [&](Index g, int worker) {
    tallies[worker].add_group(x, model.groups[2 * g], model.groups[2 * g + 1]);
  };
  core::parallel_for(execution, std::ssize(model.groups) / 2, add_group, "voting");

  std::vector<Index> census(shells.largest_excess() + 1);
  std::vector<Index> everywhere(width);
  for (const Tally& tally : tallies) {
    if (!tally.in_use()) continue;
    add_to(census, tally.census.data());
    add_to(everywhere, tally.everywhere.data());
  }
  std::vector<Index> sizes(width);
  for (Index e = 0; e <= shells.largest_excess(); ++e) sizes[shells.of_excess[e]] += census[e];
  std::partial_sum(sizes.begin(), sizes.end(), sizes.begin());

  core::parallel_blocks(execution, x.rows, 256, [&](Index begin, Index end, int worker) {
    std::vector<Index> ones(width);
    std::vector<Index> storage(2 * width);
    const View<Index> counts(storage.data(), width, 2);
    for (Index i = begin; i < end; ++i) {
      ones = everywhere;
      for (const Tally& tally : tallies) {
        if (tally.in_use()) add_to(ones, &tally.ones[i * width]);
      }
      for (Index s = 0, so_far = 0; s < counts.rows; ++s) {
        so_far += ones[s];
        counts(s, 0) = sizes[s] - so_far;
        counts(s, 1) = so_far;
      }
      Ballot& ballot = ballots[worker];
      winners[i] = y.empty() ? ballot.elect(counts) : ballot.elect_without(counts, y[i]);
    }
  });
  return census;
}

Election elect_rows(const RuleModel& model, MatrixView x, Labels y, const Execution& execution) {
  const int workers = core::worker_count(execution);
  // The shells, and up to two censuses for each worker, have an entry for every excess in reach.
  const double reach = std::min<double>(model.tolerances.back(), model.n_rows);
  core::require_memory((4.0 + 16.0 * workers) * reach, "counting rules", "use smaller tolerances");
  const Shells shells(model.tolerances, model.n_rows);
  std::vector<Tally> tallies(workers, Tally(model, shells));
  std::vector<Ballot> ballots(workers, Ballot(shells.of_tolerance));
  Election election{.winners = std::vector<std::uint8_t>(x.rows)};
  const Index size = batch_rows(model);
  const auto run_batch = [&](Index batch, int worker, const Execution& inner) {
    const Index first = batch * size;
    const int team = core::worker_count(inner);
    std::vector<Index> census = elect_batch(
        model, shells, x.middle_rows(first, std::min(size, x.rows - first)),
        y.empty() ? y : y.subspan(first), std::span(election.winners).subspan(first),
        std::span(tallies).subspan(worker, team), std::span(ballots).subspan(worker, team), inner);
    if (batch == 0) election.census = std::move(census);
  };
  // Threads take whole batches if there are enough, and otherwise share each.
  const Index batches = core::ceil_div(x.rows, size);
  if (batches > 2 * workers) {
    core::parallel_polling(execution, batches, run_batch, "voting");
  } else {
    const Execution team{workers, execution.should_stop, execution.progress};
    for (Index batch = 0; batch < batches; ++batch) run_batch(batch, 0, team);
  }
  for (const Ballot& ballot : ballots) ballot.add_errors_to(election.tolerance_losses);
  return election;
}

void require_valid(const RuleModel& model) {
  const auto check = [](bool holds) { core::require(holds, "the model is damaged; fit again"); };
  const Index rows = model.n_rows;
  const Index columns = std::ssize(model.offsets) - 1;
  const auto within_rows = [&](Index count) { return -rows <= count && count <= rows; };
  check(rows > 0 && rows <= kMostRuleRows && within_rows(model.n_positives) &&
        within_rows(model.best_loss) && std::ranges::all_of(model.balances, within_rows));
  check(columns > 0 && model.offsets[0] == 0 && std::ranges::is_sorted(model.offsets) &&
        model.offsets.back() == std::ssize(model.cuts) &&
        model.balances.size() == model.cuts.size() && model.groups.size() % 2 == 0);
  check(core::all_finite(model.cuts));
  for (Index j = 0; j < columns; ++j) check(std::ranges::is_sorted(Column(model, j).cuts));
  require_ascending(model.tolerances);
  const bool pairs = model.rule_class == RuleClass::pairs;
  for (Index g = 0; g < std::ssize(model.groups); ++g) {
    const Index j = model.groups[g];
    check(j >= 0 && j < columns && (pairs || j == model.groups[g ^ 1]));
    const Index cuts = Column(model, j).size();
    check(cuts > 0 && (cuts <= kMostCuts || model.rule_class == RuleClass::stumps));
  }
  if (!pairs) return;
  check(std::ssize(model.labels) == rows && std::ssize(model.bins) == rows * columns &&
        std::ranges::max(model.labels) <= 1);
  for (Index j = 0; j < columns; ++j) {
    const auto bins = std::span(model.bins).subspan(j * rows, rows);
    check(std::ranges::max(bins) <= Column(model, j).size());
  }
}

}  // namespace

RuleResult mlsa_rules(MatrixView x, Labels y, const RuleOptions& options,
                      const Execution& execution) {
  core::require_count("the number of rows of X", x.rows, 0, kMostRuleRows);
  require_labelled(x, y);
  RuleResult result;
  const Index rules = find_rules(x, y, options, result.model, execution);
  const Grid grid(options.tolerances, rules, kVoteLength);
  result.model.tolerances = grid.units();
  Election election = elect_rows(result.model, x, y, execution);

  Evidence evidence{.rows = x.rows,
                    .candidates = rules,
                    .by_vote = true,
                    .tolerance_losses = std::move(election.tolerance_losses)};
  for (Index e = 0; e < std::ssize(election.census); ++e) {
    evidence.levels.push_back(
        {static_cast<double>(result.model.best_loss + e), election.census[e]});
  }
  for (Index i = 0; i < x.rows; ++i) evidence.loo_loss += election.winners[i] != y[i];
  result.loo_predictions = std::move(election.winners);
  static_cast<Summary&>(result) = summarise(grid, evidence);
  result.guarantee.assumptions.emplace_back(
      "the new row's features help to place the cuts, as each left-out row's do");
  return result;
}

std::vector<std::uint8_t> predict(const RuleModel& model, MatrixView x,
                                  const Execution& execution) {
  require_valid(model);
  require_new_rows(x, std::ssize(model.offsets) - 1);
  return elect_rows(model, x, {}, execution).winners;
}

}  // namespace leaveout::levelset
