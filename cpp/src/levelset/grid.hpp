// Grids of tolerances, and the checks that the settings share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "leaveout/levelset/mlsa.hpp"

namespace leaveout::levelset {

// A grid's steps for each unit of ln(candidates). Wider automatic grids predict worse for votes and
// mixtures, as they admit many poor members.
inline constexpr double kTheoryLength = 12;
inline constexpr double kVoteLength = 1.5;
inline constexpr double kMixtureLength = 3;

// Ascending tolerances, in units of a step that may differ from row to row.
class Grid {
 public:
  explicit Grid(Vector units);
  // The user's values, or else 1, …, ⌈length·ln candidates⌉. The theory grid has its own length.
  Grid(const Tolerances& tolerances, Index candidates, double automatic_length);

  Index size() const { return std::ssize(units_); }
  const Vector& units() const { return units_; }
  Vector scaled(double step) const;

  // The index of the first tolerance that admits this excess over the least loss, or size() if none
  // does. The candidates that share an index form a shell, and a level set is the shells up to its
  // own.
  Index shell(double excess, double step = 1) const {
    if (!(excess <= step * units_.back())) return size();
    if (excess <= step * units_.front()) return 0;
    if (!even_) {
      const auto too_small = [&](double unit) { return step * unit < excess; };
      return std::ranges::partition_point(units_, too_small) - units_.begin();
    }
    // On an evenly spaced grid a division nearly finds the index, and comparisons make it exact.
    Index k = std::min(static_cast<Index>(excess / (step * units_.front())), size() - 1);
    while (excess <= step * units_[k - 1]) --k;
    while (excess > step * units_[k]) ++k;
    return k;
  }

 private:
  Vector units_;
  bool even_ = true;
};

void require_kind(const Tolerances& tolerances);
void require_ascending(VectorView tolerances);
void require_candidates(Index rows, Index candidates);
void require_valid(const Ensemble& ensemble, Index candidates);
// At least one row and column, finite values, and a label 0 or 1 for each row.
void require_labelled(MatrixView x, std::span<const std::uint8_t> y);
void require_new_rows(MatrixView x, Index columns);

// Reorders `values`, which holds at least one.
double take_lower_median(std::span<double> values);

}  // namespace leaveout::levelset
