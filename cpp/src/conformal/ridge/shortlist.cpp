#include "conformal/ridge/shortlist.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/form.hpp"
#include "core/random.hpp"
#include "core/reserve.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {

double select_weighted(std::span<Weighted> values, Index rank) {
  for (bool first_try = true; values.size() > 1; first_try = false) {
    // Without copies the rank is the position, and the first try ends the search.
    const Index middle =
        first_try ? std::min(rank, std::ssize(values) - 1) : std::ssize(values) / 2;
    std::ranges::nth_element(values, values.begin() + middle, {}, &Weighted::value);
    Index below = 0;
    for (const Weighted& item : values.first(middle)) below += item.copies;
    if (rank < below) {
      values = values.first(middle);
      continue;
    }
    rank -= below + values[middle].copies;
    if (rank < 0) return values[middle].value;
    values = values.subspan(middle + 1);
  }
  return values[0].value;
}

int Ladder::rung_for(double leverage) {
  // reach² = h/(1 + h) ≤ 2^(−r/2), read from the exponent of its inverse square.
  const double inverse = 1 + 1 / leverage;
  const auto exponent = std::bit_cast<std::uint64_t>(inverse * inverse) >> 52;
  return static_cast<int>(std::min<std::uint64_t>(exponent - 1023, kRungs - 1));
}

Ladder::Ladder(const RidgeFit& fit, std::span<const Index> scored, double confidence_level) {
  Survivors all{.rank = conformal_rank(std::ssize(scored), confidence_level) - 1};
  core::reserve_large(all.candidates, std::ssize(scored));
  for (const Index row : scored) {
    const double variance = fit.residual_variances[row];
    const double inverse_root = 1 / std::sqrt(variance);
    const double score = std::abs(fit.residuals[row]) * inverse_root;
    // An infinite score ranks above all others, so it need not be kept.
    if (!(variance >= kLeastVariance && std::isfinite(score))) continue;
    all.candidates.push_back(
        {row, 1, score, std::sqrt(std::max(1 - variance, 0.0)) * inverse_root});
  }
  if (all.rank >= std::ssize(all.candidates)) all.settled = kInfinity;
  Survivors& top = rungs_.emplace_back(prune(std::move(all), 1));
  merge_identical(fit, top.candidates);
  std::ranges::stable_sort(top.candidates, {}, &Candidate::score);
}

Ladder::Survivors Ladder::prune(Survivors above, double reach) {
  if (above.settled) return {.settled = above.settled};
  std::vector<Candidate>& candidates = above.candidates;
  const Index size = std::ssize(candidates);
  Vector factors(size);
  std::vector<Weighted> ends(size);
  for (Index i = 0; i < size; ++i) {
    const double rho = candidates[i].sway * reach;
    factors[i] = std::sqrt(1 + rho * rho) + rho;
    ends[i] = {candidates[i].score / factors[i], candidates[i].copies};
  }
  const double lowest = select_weighted(ends, above.rank);
  for (Index i = 0; i < size; ++i)
    ends[i] = {candidates[i].score * factors[i], candidates[i].copies};
  const double highest = select_weighted(ends, above.rank);
  if (lowest == highest) return {.settled = highest};

  Index kept = 0;
  for (Index i = 0; i < size; ++i) {
    const Candidate candidate = candidates[i];
    // Without branches, since tied rows fall to either side at random.
    const bool below = candidate.score * factors[i] < lowest;
    above.rank -= below ? candidate.copies : 0;
    candidates[kept] = candidate;
    kept +=
        static_cast<Index>(!below) & static_cast<Index>(candidate.score / factors[i] <= highest);
  }
  candidates.resize(kept);
  return above;
}

// Tied scores defeat the pruning, and come from identical rows.
void Ladder::merge_identical(const RidgeFit& fit, std::vector<Candidate>& candidates) {
  const auto identical = [&](Index a, Index b) {
    return fit.residuals[a] == fit.residuals[b] &&
           scale_at(fit.noise_scales, a) == scale_at(fit.noise_scales, b) &&
           std::ranges::equal(fit.rows.row(a), fit.rows.row(b));
  };
  std::unordered_map<std::uint64_t, Index> first_seen;
  Index kept = 0;
  Index latest = -1;
  for (const Candidate candidate : candidates) {
    // Most rows of a heavy tie repeat the one before, and need no hash.
    if (latest >= 0 && identical(candidates[latest].row, candidate.row)) {
      ++candidates[latest].copies;
      continue;
    }
    auto hash = std::bit_cast<std::uint64_t>(fit.residuals[candidate.row]);
    for (const double value : fit.rows.row(candidate.row)) {
      hash = std::rotl(hash, 7) * 5 + std::bit_cast<std::uint64_t>(value);
    }
    const auto [entry, is_new] = first_seen.try_emplace(core::scramble(hash), kept);
    if (!is_new && identical(candidates[entry->second].row, candidate.row)) {
      ++candidates[latest = entry->second].copies;
    } else {
      candidates[latest = kept++] = candidate;
    }
  }
  candidates.resize(kept);
  candidates.shrink_to_fit();
}

Rung Ladder::rung(int index) {
  while (std::ssize(rungs_) <= index) {
    rungs_.push_back(prune(rungs_.back(), std::exp2(-0.25 * static_cast<double>(rungs_.size()))));
  }
  const Survivors& survivors = rungs_[index];
  Index total = 0;
  for (const Candidate& candidate : survivors.candidates) total += candidate.copies;
  // A few copies are written out, since selection without weights is the faster kind.
  const bool weighted = total > 3 * std::ssize(survivors.candidates);
  Rung rung{.settled = survivors.settled, .rank = survivors.rank};
  if (survivors.candidates.size() == 1) {
    return {.rows = {survivors.candidates[0].row}, .scores = {survivors.candidates[0].score}};
  }
  for (const Candidate& candidate : survivors.candidates) {
    rung.rows.insert(rung.rows.end(), weighted ? 1 : candidate.copies, candidate.row);
    rung.scores.resize(rung.rows.size(), candidate.score);
    if (weighted) rung.copies.push_back(candidate.copies);
  }
  return rung;
}

}  // namespace leaveout::conformal
