#include "conformal/huber/watchlist.hpp"

#include <algorithm>
#include <tuple>

#include "conformal/calibration/strata.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

constexpr int kLastRadiusStep = 80;
constexpr int kLastPullStep = 8;

int step_above(double value, int first, int last) {
  return value > first ? static_cast<int>(std::min<double>(std::ceil(value), last)) : first;
}

// Appends the rows to the list. Identical ones would defeat the pruning, since they tie.
void append_merged(const WalkStart& start, std::vector<Index> rows, bool as_ranked,
                   Watchlist& list) {
  const auto key = [&](Index i) {
    return std::tuple(i >= start.n_fitted(), start.residuals[i], start.factors[i], start.norms[i]);
  };
  std::ranges::stable_sort(rows, {}, key);
  Index previous = -1;
  for (const Index i : rows) {
    const Index copies = as_ranked ? start.ranked_copies(i) : 1;
    list.has_copies |= copies > 1;
    // Far rows may differ outside their features.
    if (previous >= 0 && i < start.n_fitted() && key(i) == key(previous) &&
        std::ranges::equal(start.features(i), start.features(previous))) {
      list.copies.back() += copies;
      list.has_copies = true;
      continue;
    }
    previous = i;
    list.rows.push_back(i);
    list.residuals.push_back(start.residuals[i]);
    list.copies.push_back(copies);
    if (i < start.n_fitted()) ++list.n_fitted;
  }
}

Watchlist list_switchers(const WalkStart& start, double radius) {
  const double epsilon = start.problem.epsilon;
  Watchlist list;
  list.radius = radius;
  list.stays_unique = start.problem.intercept == 0;
  std::vector<Index> rows;
  for (Index i = 0; i < start.n_fitted(); ++i) {
    const double room = std::abs(std::abs(start.residuals[i]) - epsilon) - start.slack;
    if (room > epsilon * list.radius * start.norms[i] || std::isinf(start.residuals[i])) {
      list.stays_unique |= start.sides[i] == 0;
    } else {
      rows.push_back(i);
    }
  }
  append_merged(start, std::move(rows), false, list);
  list.n_switchers = list.size();
  for (const Index i : list.rows) list.sides.push_back(start.sides[i]);
  return list;
}

struct Brackets {
  Vector low;
  Vector high;
};

Brackets bracket_scores(const WalkStart& start, std::span<const Index> rows, Tier tier, Side side) {
  const double radius = tier.radius();
  const double pull_per_score = tier.pull_per_score();
  const double epsilon = start.problem.epsilon;
  // The most that c_ij²/(1 + h_j) can be, as a share of h_i.
  const double share = 1 / (1 + 1 / (radius * radius));
  Brackets brackets{Vector(rows.size()), Vector(rows.size())};
  for (Index k = 0; k < std::ssize(rows); ++k) {
    const Index i = rows[k];
    const double variance = start.variances[i];
    const double most = stretch_of(variance);
    const double least = stretch_of(variance + share * (1 - variance));
    const double size = toward(side, start.residuals[i]);
    const double speed = start.norms[i] > 0 ? radius * start.norms[i] : 0;
    // For one side, a residual that points away from it scores 0.
    const auto low = [&](double e) {
      if (e < 0 && side != Side::both) return 0.0;
      e = std::max(e, 0.0);
      return start.factors[i] * (signed_score(e, epsilon, least, 1 / most) + least * start.slack);
    };
    const auto high = [&](double e) {
      e = std::max(e, 0.0);
      return start.factors[i] * (signed_score(e, epsilon, most, 1 / least) + most * start.slack);
    };
    brackets.low[k] = low(size - epsilon * speed);
    brackets.high[k] = high(size + epsilon * speed);
    // NaN comes only from overflow, where nothing is known.
    if (!(brackets.low[k] <= brackets.high[k])) {
      brackets.low[k] = 0;
      brackets.high[k] = kInfinity;
      continue;
    }
    // Where ε is far above the scores, the test row passes this one long before its pull is ε. The
    // row's score changes by at most `gain` times the test row's.
    const double gain = start.factors[i] * most * speed * pull_per_score;
    if (!(gain < 0.5)) continue;
    brackets.low[k] = std::max(brackets.low[k], low(size) / (1 + gain));
    brackets.high[k] = std::min(brackets.high[k], high(size) / (1 - gain));
  }
  return brackets;
}

void add_contenders(const WalkStart& start, std::span<const Index> rows, Tier tier,
                    Watchlist& list) {
  const Index n = std::ssize(rows);
  const Brackets brackets = bracket_scores(start, rows, tier, list.wanted_side);
  std::vector<Weighted> items(n);
  const auto kth = [&](const Vector& ends, Index k) {
    for (Index i = 0; i < n; ++i) items[i] = {ends[i], start.ranked_copies(rows[i])};
    return select_weighted(items, k - 1);
  };
  Index total = 0;
  for (const Index i : rows) total += start.ranked_copies(i);
  std::vector<bool> kept(n);
  Vector floors(list.wanted.size());
  for (Index level = 0; level < std::ssize(floors); ++level) {
    const auto [first, last] = list.wanted[level];
    const double ceiling = kth(brackets.high, last);
    // Scores of 0, as constant labels give, would all tie and all be listed.
    list.ranks.push_back(first > total  ? Watchlist::kInfinite
                         : ceiling == 0 ? Watchlist::kZero
                                        : first - 1);
    if (list.ranks[level] < 0) continue;
    floors[level] = kth(brackets.low, first);
    for (Index i = 0; i < n; ++i) {
      if (brackets.high[i] >= floors[level] && brackets.low[i] <= ceiling) kept[i] = true;
    }
  }
  for (Index level = 0; level < std::ssize(floors); ++level) {
    if (list.ranks[level] < 0) continue;
    for (Index i = 0; i < n; ++i) {
      if (!kept[i] && brackets.high[i] < floors[level])
        list.ranks[level] -= start.ranked_copies(rows[i]);
    }
  }
  std::vector<Index> contenders;
  for (Index i = 0; i < n; ++i) {
    if (kept[i]) contenders.push_back(rows[i]);
  }
  append_merged(start, std::move(contenders), true, list);
  const auto listed = std::span(list.rows).subspan(list.n_switchers);
  list.variances = core::gather<double>(start.variances, listed);
  list.factors = core::gather<double>(start.factors, listed);
}

}  // namespace

// If no row changes sides, R is √leverage. The tier leaves a tenth to spare.
Tier Tier::first(double leverage, double pull_per_score) {
  return {step_above(std::log2(1.2 * leverage), -kLastRadiusStep, kLastRadiusStep),
          step_above(std::log2(pull_per_score) / 2, 0, kLastPullStep)};
}

Tier Tier::wider() const { return {std::min(radius_step + 2, kLastRadiusStep), pull_step}; }

double Tier::radius() const {
  return radius_step == kLastRadiusStep ? kInfinity : std::exp2(radius_step / 2.0);
}

double Tier::pull_per_score() const {
  return pull_step == kLastPullStep ? kInfinity : std::exp2(2.0 * pull_step);
}

std::shared_ptr<const Watchlist> Watchlists::get(Index stratum, Tier tier,
                                                 const std::vector<RankRange>& ranks,
                                                 Side side) const {
  auto hash = static_cast<std::uint64_t>(side) << 48;
  for (const RankRange& range : ranks) hash = (hash + range.last + 1) * 0x9e3779b97f4a7c15;
  const Known::Key key{stratum, tier.radius_step, tier.pull_step, static_cast<Index>(hash >> 1)};
  const auto* known = known_.find(key);
  if (known != nullptr && (*known)->wanted == ranks && (*known)->wanted_side == side) {
    return *known;
  }
  // All strata and levels share the switchers of a radius.
  const Known::Key shared{kUnscored, tier.radius_step};
  const auto* switchers = known_.find(shared);
  Watchlist list =
      switchers != nullptr ? **switchers : *remember(shared, list_switchers(start_, tier.radius()));
  list.wanted = ranks;
  list.wanted_side = side;
  add_contenders(start_, start_.strata.at(stratum), tier, list);
  return remember(key, std::move(list));
}

std::shared_ptr<const Watchlist> Watchlists::remember(const Known::Key& key, Watchlist list) const {
  using core::bytes_of;
  const Index bytes = Index{sizeof(Watchlist)} + bytes_of(list.rows) + bytes_of(list.residuals) +
                      bytes_of(list.copies) + bytes_of(list.sides) + bytes_of(list.variances) +
                      bytes_of(list.factors) + bytes_of(list.wanted) + bytes_of(list.ranks);
  auto made = std::make_shared<const Watchlist>(std::move(list));
  auto copy = made;
  known_.keep(key, copy, bytes);
  return made;
}

}  // namespace leaveout::conformal
