#include "levelset/mixer.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "core/checks.hpp"
#include "core/random.hpp"

namespace leaveout::levelset {
namespace {

// Equal values mix to themselves. The products are exact, so fusing them changes nothing.
std::array<double, 3> between(double first, double second) {
  const double gap = second - first;
  return {first + 0.25 * gap, first + 0.5 * gap, second - 0.25 * gap};
}

// A double, since the square of a count may overflow.
double every_mixture(Index candidates) { return 1.5 * candidates * (candidates - 1); }

}  // namespace

bool wants_mixtures(const MlsaOptions& options, Index rows, Index candidates) {
  const bool squared = options.loss == Loss::squared_error;
  if (options.mixtures != Mixtures::automatic) {
    core::require(squared || options.mixtures == Mixtures::never,
                  "mixtures are for loss='squared_error' only; leave that option out");
    return options.mixtures == Mixtures::always;
  }
  const double work = rows * std::min<double>(every_mixture(candidates), kMostMixtures);
  return squared && options.tolerances.kind != Tolerances::Kind::theory && work <= kCheapMixing;
}

Mixer::Mixer(Index candidates, bool with_mixtures) : candidates_(candidates) {
  if (!with_mixtures) return;
  if (every_mixture(candidates) <= kMostMixtures) {
    for (Index first = 0; first < candidates; ++first) {
      for (Index second = first + 1; second < candidates; ++second) {
        pairs_.emplace_back(first, second);
      }
    }
    return;
  }
  core::Random random(0);
  std::set<std::pair<Index, Index>> drawn;
  while (kPerPair * std::ssize(drawn) < kMostMixtures) {
    const Index first = random.below(candidates);
    const Index second = random.below(candidates);
    if (first < second) drawn.emplace(first, second);
  }
  pairs_.assign(drawn.begin(), drawn.end());
}

void Mixer::fill(std::span<double> values) const {
  Index member = candidates_;
  for (const auto& [first, second] : pairs_) {
    for (const double mixed : between(values[first], values[second])) values[member++] = mixed;
  }
}

double Mixer::value(VectorView candidates, Index member) const {
  if (member < candidates_) return candidates[member];
  const auto& [first, second] = pairs_[(member - candidates_) / kPerPair];
  return between(candidates[first], candidates[second])[(member - candidates_) % kPerPair];
}

Ensemble Mixer::collapse(const LevelSets& sets) const {
  Ensemble ensemble{.loss = Loss::squared_error, .n_candidates = candidates_};
  std::vector<Index>& used = ensemble.sets.members;
  // Sums of quarters, which are exact.
  Vector shares(candidates_);
  const auto add = [&](Index candidate, double share) {
    if (shares[candidate] == 0) used.push_back(candidate);
    shares[candidate] += share;
  };
  Index m = 0;
  for (const Index size : sets.sizes) {
    for (; m < size; ++m) {
      const Index mixture = sets.members[m] - candidates_;
      if (mixture < 0) {
        add(sets.members[m], 1);
        continue;
      }
      const double share = between(0, 1)[mixture % kPerPair];
      add(pairs_[mixture / kPerPair].first, 1 - share);
      add(pairs_[mixture / kPerPair].second, share);
    }
    ensemble.sets.sizes.push_back(std::ssize(used));
    for (const Index candidate : used) ensemble.shares.push_back(shares[candidate] / size);
  }
  return ensemble;
}

}  // namespace leaveout::levelset
