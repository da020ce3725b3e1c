#include "conformal/ridge/shortlist.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/form.hpp"
#include "core/random.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

double signed_score(const RidgeFit& fit, Index row) {
  return fit.residuals[row] * (1 / std::sqrt(fit.residual_variances[row]));
}

}  // namespace

int Shortlister::tier_for(double leverage) {
  // The tier is ⌊log₂(1/reach⁴)⌋, which is the binary exponent of (1 + 1/h)².
  const double inverse = 1 + 1 / leverage;
  const auto exponent = std::bit_cast<std::uint64_t>(inverse * inverse) >> 52;
  return static_cast<int>(std::min<std::uint64_t>(exponent - 1023, kTiers - 1));
}

Shortlister::Shortlister(const RidgeFit& fit, std::span<const Index> scored,
                         std::span<const Index> copies, RankRange ranks, Side side)
    : fit_(&fit), side_(side), has_weights_(!copies.empty()), spread_(ranks.last - ranks.first) {
  const double shift = side == Side::both ? fit.options.shift : 0;
  Survivors all{.rank = ranks.first - 1};
  core::reserve_large(all.entries, std::ssize(scored));
  for (const Index row : scored) {
    const double variance = fit.residual_variances[row];
    const double inverse_root = 1 / std::sqrt(variance);
    const double score = toward(side, signed_score(fit, row) - shift);
    // An infinite score ranks above all others, so it need not be kept.
    if (!(variance >= kLeastVariance && std::isfinite(score))) continue;
    const Index own = copies_at(copies, row);
    if (own == 0) continue;
    all.entries.push_back({row, own, score, std::sqrt(std::max(1 - variance, 0.0)) * inverse_root});
  }
  Survivors& first_tier = tiers_.emplace_back(prune(std::move(all), 1));
  merge_identical(fit, first_tier.entries);
  std::ranges::stable_sort(first_tier.entries, {}, &Entry::score);
}

Shortlister::Survivors Shortlister::prune(Survivors wider, double reach) const {
  if (wider.settled) return {.settled = wider.settled};
  std::vector<Entry>& entries = wider.entries;
  const Index size = std::ssize(entries);
  // The F of each entry, and the ends of its bracket.
  Vector factors(size);
  const double shift = side_ == Side::both ? std::abs(fit_->options.shift) : 0;
  const auto low = [&](Index i) {
    if (entries[i].score < 0) return entries[i].score * factors[i];
    return std::max(entries[i].score - shift * (factors[i] - 1), 0.0) / factors[i];
  };
  const auto high = [&](Index i) {
    if (entries[i].score < 0) return entries[i].score / factors[i];
    return (entries[i].score + shift * (factors[i] - 1)) * factors[i];
  };
  std::vector<Weighted> ends(size);
  for (Index i = 0; i < size; ++i) {
    const double rho = entries[i].rho_limit * reach;
    factors[i] = std::sqrt(1 + rho * rho) + rho;
    ends[i] = {low(i), entries[i].copies};
  }
  const double lowest = select_weighted(ends, wider.rank);
  for (Index i = 0; i < size; ++i) ends[i] = {high(i), entries[i].copies};
  const double highest = select_weighted(ends, wider.rank + spread_);
  if (lowest == highest) return {.settled = highest};

  Index kept = 0;
  for (Index i = 0; i < size; ++i) {
    const Entry entry = entries[i];
    // This has no branches, since tied rows fall to either side unpredictably.
    const bool below = high(i) < lowest;
    const bool within = low(i) <= highest;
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
  const auto identical = [&](Index a, Index b) {
    return fit.residuals[a] == fit.residuals[b] &&
           scale_at(fit.noise_scales, a) == scale_at(fit.noise_scales, b) &&
           std::ranges::equal(fit.rows.row(a), fit.rows.row(b));
  };
  std::unordered_map<std::uint64_t, Index> first_seen;
  Index kept = 0;
  Index latest = -1;
  for (const Entry entry : entries) {
    // When one row is repeated many times, most entries equal the one before and need no hash.
    if (latest >= 0 && identical(entries[latest].row, entry.row)) {
      entries[latest].copies += entry.copies;
      continue;
    }
    auto hash = std::bit_cast<std::uint64_t>(fit.residuals[entry.row]);
    for (const double value : fit.rows.row(entry.row)) {
      hash = std::rotl(hash, 7) * 5 + std::bit_cast<std::uint64_t>(value);
    }
    const auto [seen, is_new] = first_seen.try_emplace(core::scramble(hash), kept);
    if (!is_new && identical(entries[seen->second].row, entry.row)) {
      entries[latest = seen->second].copies += entry.copies;
    } else {
      entries[latest = kept++] = entry;
    }
  }
  entries.resize(kept);
  entries.shrink_to_fit();
}

Shortlist Shortlister::for_tier(int tier) {
  while (std::ssize(tiers_) <= tier) {
    tiers_.push_back(prune(tiers_.back(), std::exp2(-0.25 * static_cast<double>(tiers_.size()))));
  }
  const Survivors& survivors = tiers_[tier];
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
  }
  return shortlist;
}

Index Shortlister::bytes() const {
  Index total = core::bytes_of(tiers_);
  for (const Survivors& tier : tiers_) total += core::bytes_of(tier.entries);
  return total;
}

}  // namespace leaveout::conformal
