// The class that MLSA searches: the candidates, and perhaps mixtures of their pairs.
//
// Its members are numbered with the candidates first. Each pair then adds three, which lie a
// quarter, half and three quarters of the way from its first candidate to its second. Which pairs
// there are follows from the number of candidates alone, so no label shapes the class. A member's
// value is formed when a row is read, and is never stored.
#pragma once

#include <utility>
#include <vector>

#include "leaveout/levelset/mlsa.hpp"

namespace leaveout::levelset {

// Whether a fit on a matrix of this shape uses mixtures.
bool wants_mixtures(const MlsaOptions& options, Index rows, Index candidates);

class Mixer {
 public:
  Mixer(Index candidates, bool with_mixtures);

  Index mixtures() const { return kPerPair * std::ssize(pairs_); }
  Index members() const { return candidates_ + mixtures(); }

  // `values` has room for every member, and starts with one row's candidates. Writes the rest.
  void fill(std::span<double> values) const;
  // The same value for one member, to the last bit.
  double value(VectorView candidates, Index member) const;

  // The ensemble that predicts from the candidates as these level sets of members do.
  Ensemble collapse(const LevelSets& sets) const;

 private:
  static constexpr Index kPerPair = 3;

  Index candidates_;
  std::vector<std::pair<Index, Index>> pairs_;
};

}  // namespace leaveout::levelset
