// What every method of making prediction sets shares. Classes are numbered from 0.
//
// A larger score is stranger. A trial label is ranked in a *group* of n scored rows: those of the
// test row's stratum or, for class-conditional sets, those of that stratum and that class. If
// `number` of them score at least as high as the trial label, its p-value is (1 + number)/(n + 1).
// The set at level c keeps it if number ≥ n + 1 − k, where k = ⌈c·(n + 1)⌉. With the weights of
// weights.hpp, each row counts with its weight, and the test row with its own in place of 1.
//
// A row of a class that the model does not know scores +∞. A class that nobody has seen would score
// the same, so where enough rows do, a set holds every class and stands for new ones too.
#pragma once

#include <cstdint>
#include <vector>

#include "leaveout/conformal/calibration.hpp"

namespace leaveout::conformal {

struct SetRequest {
  std::vector<double> confidence_levels = {0.9};
  // kUnscored, or a stratum without scored rows, gives a set of every class.
  Strata test_strata = {};
  // If false, an empty set gets the predicted class, which only adds coverage.
  bool allow_empty = false;
  // Give them if and only if the scored rows have weights.
  VectorView test_weights = {};
};

// Sets for some rows at some levels: a byte, 0 or 1, for each of rows × classes × levels.
class LabelSets {
 public:
  LabelSets() = default;
  // All sets start empty. Throws SizeLimitExceeded if they would not fit in memory.
  LabelSets(Index rows, Index classes, Index levels);
  LabelSets(const LabelSets&) = default;
  LabelSets& operator=(const LabelSets&) = default;
  // A move leaves no sets behind.
  LabelSets(LabelSets&& other) noexcept;
  LabelSets& operator=(LabelSets&& other) noexcept;

  Index rows() const { return rows_; }
  Index classes() const { return classes_; }
  Index levels() const { return levels_; }
  std::uint8_t* data() { return flags_.data(); }
  const std::uint8_t* data() const { return flags_.data(); }
  std::uint8_t& operator()(Index row, Index label, Index level = 0) {
    return flags_[(row * classes_ + label) * levels_ + level];
  }
  bool operator()(Index row, Index label, Index level = 0) const {
    return flags_[(row * classes_ + label) * levels_ + level] != 0;
  }
  // The classes in one set, in increasing order.
  std::vector<Index> labels(Index row, Index level = 0) const;

 private:
  Index rows_ = 0;
  Index classes_ = 0;
  Index levels_ = 0;
  std::vector<std::uint8_t> flags_;
};

// Which classes are in every set of one stratum, level and weight, whatever X holds, and why.
struct SetCounts {
  // For each class, the size of the group that it is ranked in.
  std::vector<Index> n_scores;
  // The total weight of that group.
  Vector weights;
  // A smaller group keeps every label that is ranked in it.
  Index n_needed = 0;
  // The stratum's scored rows that score +∞, as their class is unknown to the model.
  Index n_unknown = 0;
  // In increasing order.
  std::vector<Index> always_in;
  // Whether every set means "any label, new ones too". Never so for class-conditional sets.
  bool any_label = false;
};

// The coverage guarantee of full and split conformal sets.
Guarantee set_guarantee(bool per_stratum = false, bool class_conditional = false);

}  // namespace leaveout::conformal
