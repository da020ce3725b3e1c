#include "conformal/ridge/shortlist.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/form.hpp"
#include "core/random.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

double signed_score(const RidgeFit& fit, Index row) {
  return fit.residuals[row] * (1 / std::sqrt(fit.residual_variances[row]));
}

double rho_limit_of(double variance) {
  return std::sqrt(std::max(1 - variance, 0.0)) * (1 / std::sqrt(variance));
}

bool are_identical(const RidgeFit& fit, Index a, Index b) {
  return fit.residuals[a] == fit.residuals[b] &&
         scale_at(fit.noise_scales, a) == scale_at(fit.noise_scales, b) &&
         std::ranges::equal(fit.rows.row(a), fit.rows.row(b));
}

double reach_of(Index tier) { return std::exp2(-0.25 * static_cast<double>(tier)); }

}  // namespace

Shortlister::Shortlister(const RidgeFit& fit, std::span<const Index> scored,
                         std::span<const Index> copies, RankRange ranks, Side side)
    : fit_(&fit), side_(side), has_weights_(!copies.empty()), spread_(ranks.last - ranks.first) {
  const double shift = side == Side::both ? fit.options.score_offset : 0;
  const Index n = std::ssize(scored);
  // An infinite score ranks above all others, so it need not be kept.
  Vector scores(n);
  double least_variance = 1;
  // The square roots have a loop of their own, so that it can use vector instructions.
  for (Index i = 0; i < n; ++i) scores[i] = fit.residual_variances[scored[i]];
  for (double& score : scores) score = 1 / std::sqrt(score);
  for (Index i = 0; i < n; ++i) {
    const double variance = fit.residual_variances[scored[i]];
    const double score = toward(side, fit.residuals[scored[i]] * scores[i] - shift);
    const bool is_finite = variance >= kLeastVariance && std::isfinite(score);
    scores[i] = is_finite ? score : kInfinity;
    if (variance < least_variance && is_finite) least_variance = variance;
  }
  Survivors all{.rank = ranks.first - 1};
  const Bracket near = scores_near_rank(scores, all.rank, rho_limit_of(least_variance));
  Index below = 0;
  for (Index i = 0; i < n; ++i) {
    below += static_cast<Index>(scores[i] < near.low);
    if (static_cast<int>(scores[i] >= near.low) & static_cast<int>(scores[i] <= near.high)) {
      const Index row = scored[i];
      if (std::isinf(scores[i]) || copies_at(copies, row) == 0) continue;
      // Many rows may be copies of a few, which are then among the last that were listed.
      const auto recent = std::span(all.entries).last(std::min<std::size_t>(all.entries.size(), 4));
      const auto same = std::ranges::find_if(recent, [&](const Entry& entry) {
        return entry.score == scores[i] && are_identical(fit, entry.row, row);
      });
      if (same != recent.end()) {
        same->copies += copies_at(copies, row);
        continue;
      }
      all.entries.push_back(
          {row, copies_at(copies, row), scores[i], rho_limit_of(fit.residual_variances[row])});
    }
  }
  all.rank -= below;
  Survivors& first_tier = tiers_.emplace_back(prune(std::move(all), 1));
  merge_identical(fit, first_tier.entries);
}

// A first, cheap pruning, as if every row had the largest leverage. A bracket of a bracket then
// takes in every row whose own bracket can meet the k-th value.
Shortlister::Bracket Shortlister::scores_near_rank(VectorView scores, Index rank,
                                                   double rho_limit) const {
  const bool is_shifted = side_ == Side::both && fit_->options.score_offset != 0;
  if (has_weights_ || is_shifted || rank >= std::ssize(scores)) return {-kInfinity, kInfinity};
  const double kth = core::value_of_rank(scores, rank);
  if (std::isinf(kth)) return {-kInfinity, kInfinity};
  const double raised = rho_limit * (1 + 1e-9) + 1e-15;
  const Bracket once = bracket_of({.score = kth, .rho_limit = raised}, 1);
  return {bracket_of({.score = once.low, .rho_limit = raised}, 1).low,
          bracket_of({.score = once.high, .rho_limit = raised}, 1).high};
}

Shortlister::Bracket Shortlister::bracket_of(const Entry& entry, double reach) const {
  const double rho = entry.rho_limit * reach;
  const double factor = std::sqrt(1 + rho * rho) + rho;
  if (entry.score < 0) return {entry.score * factor, entry.score / factor};
  const double room = side_ == Side::both ? std::abs(fit_->options.score_offset) * (factor - 1) : 0;
  return {std::max(entry.score - room, 0.0) / factor, (entry.score + room) * factor};
}

Shortlister::Survivors Shortlister::prune(Survivors wider, double reach) const {
  if (wider.settled) return {.settled = wider.settled};
  std::vector<Entry>& entries = wider.entries;
  const Index size = std::ssize(entries);
  std::vector<Bracket> brackets(size);
  std::vector<Weighted> ends(size);
  for (Index i = 0; i < size; ++i) {
    brackets[i] = bracket_of(entries[i], reach);
    ends[i] = {brackets[i].low, entries[i].copies};
  }
  const double lowest = select_weighted(ends, wider.rank);
  for (Index i = 0; i < size; ++i) ends[i] = {brackets[i].high, entries[i].copies};
  const double highest = select_weighted(ends, wider.rank + spread_);
  if (lowest == highest) return {.settled = highest};

  Index kept = 0;
  for (Index i = 0; i < size; ++i) {
    const Entry entry = entries[i];
    // This has no branches, since tied rows fall to either side unpredictably.
    const bool below = brackets[i].high < lowest;
    const bool within = brackets[i].low <= highest;
    wider.rank -= below ? entry.copies : 0;
    entries[kept] = entry;
    kept += static_cast<Index>(!below) & static_cast<Index>(within);
  }
  entries.resize(kept);
  return wider;
}

// Pruning cannot separate rows with equal scores, so data with many repeated rows would keep long
// shortlists. Identical rows have the same value for every test row, and become one entry.
void Shortlister::merge_identical(const RidgeFit& fit, std::vector<Entry>& entries) {
  // Identical rows have equal scores, and a short list shows at little cost that none do.
  if (entries.size() < 8192) {
    Vector scores(entries.size());
    std::ranges::transform(entries, scores.begin(), &Entry::score);
    std::ranges::sort(scores);
    if (std::ranges::adjacent_find(scores) == scores.end()) return entries.shrink_to_fit();
  }
  std::unordered_map<std::uint64_t, Index> first_seen;
  Index kept = 0;
  Index latest = -1;
  for (const Entry entry : entries) {
    // When one row is repeated many times, most entries equal the one before and need no hash.
    if (latest >= 0 && are_identical(fit, entries[latest].row, entry.row)) {
      entries[latest].copies += entry.copies;
      continue;
    }
    auto hash = std::bit_cast<std::uint64_t>(fit.residuals[entry.row]);
    for (const double value : fit.rows.row(entry.row)) {
      hash = std::rotl(hash, 7) * 5 + std::bit_cast<std::uint64_t>(value);
    }
    const auto [seen, is_new] = first_seen.try_emplace(core::scramble(hash), kept);
    if (!is_new && are_identical(fit, entries[seen->second].row, entry.row)) {
      entries[latest = seen->second].copies += entry.copies;
    } else {
      entries[latest = kept++] = entry;
    }
  }
  entries.resize(kept);
  entries.shrink_to_fit();
}

// Each entry is one row, and they are in ascending order of t.
Shortlist::Middle Shortlister::middle_of(const Survivors& survivors, double reach) const {
  constexpr Index kLeastRows = 24;
  const std::vector<Entry>& entries = survivors.entries;
  const Index size = std::ssize(entries);
  if (size < kLeastRows || side_ != Side::both) return {};
  const Entry& kth = entries[survivors.rank];
  const Bracket own = bracket_of(kth, reach);
  const double margin = (own.high - own.low) / 6;
  Shortlist::Middle middle{.floor = -kInfinity, .ceiling = kInfinity};
  for (; middle.first < survivors.rank; ++middle.first) {
    const double high = bracket_of(entries[middle.first], reach).high;
    if (!(high < kth.score - margin)) break;
    middle.floor = std::max(middle.floor, high);
  }
  Index end = size;
  for (; end > survivors.rank + 1; --end) {
    const double low = bracket_of(entries[end - 1], reach).low;
    if (!(low > kth.score + margin)) break;
    middle.ceiling = std::min(middle.ceiling, low);
  }
  middle.count = end - middle.first;
  return 5 * middle.count <= 4 * size ? middle : Shortlist::Middle{};
}

Shortlist Shortlister::for_tier(int tier) {
  while (std::ssize(tiers_) <= tier) {
    tiers_.push_back(prune(tiers_.back(), reach_of(std::ssize(tiers_))));
  }
  Survivors& survivors = tiers_[tier];
  std::ranges::stable_sort(survivors.entries, {}, &Entry::score);
  const double reach = reach_of(tier);
  Index total = 0;
  for (const Entry& entry : survivors.entries) total += entry.copies;
  // If there are few copies, each is listed as a row, since selection without weights is faster.
  const bool weighted = has_weights_ || total > 3 * std::ssize(survivors.entries);
  Shortlist shortlist{.settled = survivors.settled, .rank = survivors.rank};
  if (survivors.entries.size() == 1 && !has_weights_) {
    const Index row = survivors.entries[0].row;
    return {.rows = {row}, .scores = {signed_score(*fit_, row)}};
  }
  for (const Entry& entry : survivors.entries) {
    shortlist.rows.insert(shortlist.rows.end(), weighted ? 1 : entry.copies, entry.row);
    shortlist.scores.resize(shortlist.rows.size(), signed_score(*fit_, entry.row));
    if (weighted) shortlist.copies.push_back(entry.copies);
    shortlist.most_rho = std::max(shortlist.most_rho, entry.rho_limit * reach);
  }
  if (!weighted && total == std::ssize(survivors.entries))
    shortlist.middle = middle_of(survivors, reach);
  return shortlist;
}

Index Shortlister::bytes() const {
  Index total = core::bytes_of(tiers_);
  for (const Survivors& tier : tiers_) total += core::bytes_of(tier.entries);
  return total;
}

}  // namespace leaveout::conformal
