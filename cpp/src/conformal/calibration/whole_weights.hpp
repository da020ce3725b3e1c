// The weighted rule of leaveout/conformal/score_calibration.hpp, in whole numbers.
//
// A row of whole weight m counts as m copies of itself. Sums are then exact in any order, and a
// weighted threshold is the score of one rank among the copies, as a plain one is among the rows.
// Equal weights are 1 each. Others are rounded up, each by under 2⁻⁶⁰ of their total.
//
//   pool  The scored rows that a test row is ranked among.
//   band  A class of test rows, by weight, whose ranks are close enough to be looked for together.
#pragma once

#include <map>
#include <string_view>

#include "conformal/calibration/strata.hpp"

namespace leaveout::conformal {

void require_weights(std::string_view name, VectorView weights, Index n_rows);
// Test rows have weights if and only if the scored rows do.
void require_test_weights(bool scored_have_weights, VectorView test_weights, Index n_test);
inline double weight_at(VectorView weights, Index row) { return scale_at(weights, row); }

// Ranks among the copies, counted from 1.
struct RankRange {
  Index first;
  Index last;

  bool operator==(const RankRange&) const = default;
};

// The weights of one pool.
class WholeWeights {
 public:
  // So many rows of weight 1.
  explicit WholeWeights(Index n_rows = 0) : n_rows_(n_rows), total_(n_rows) {}
  explicit WholeWeights(VectorView weights);

  // Adds the rows of another pool. Unless this one is empty, neither has weights.
  void join(const WholeWeights& other) {
    *this = total_ == 0 ? other : WholeWeights(total_ + other.total_);
  }

  // Of a weight in the pool.
  Index copies(double weight) const;
  Index total() const { return total_; }
  // In the units that the weights came in.
  double given_total() const { return static_cast<double>(total_) / per_largest_ * largest_; }

  // That of the threshold. It is total() + 1 where the threshold is infinite.
  Index rank(double confidence_level, double test_weight) const;
  // For a test score that so many copies reach.
  double p_value(Index reaching, double test_weight) const;

  int band_of(double test_weight) const;
  // It holds the rank of every test row in the band.
  RankRange ranks(double confidence_level, int band) const;

 private:
  double own_copies(double test_weight) const { return test_weight / largest_ * per_largest_; }
  double heaviest_in(int band) const;

  // Those whose weight is above 0.
  Index n_rows_ = 0;
  Index total_ = 0;
  double largest_ = 1;
  // The copies of the largest weight. It is a power of two, and 1 only if the weights are equal.
  double per_largest_ = 1;
};

// The weights of a fit's training rows, with a pool for each stratum.
class TrainingWeights {
 public:
  TrainingWeights() = default;
  // Checks the weights. There is one for each of the `n_rows`, or none.
  TrainingWeights(const RowsByStratum& scored, VectorView weights, Index n_rows);

  bool are_given() const { return !copies_.empty(); }
  // By training row. Empty means one each.
  std::span<const Index> copies() const { return copies_; }
  const WholeWeights& pool(Index stratum) const { return pools_.at(stratum); }

  // Of a test row in a stratum that has scored rows. Without weights there is one band.
  int band_of(Index stratum, VectorView test_weights, Index row) const {
    return are_given() ? pool(stratum).band_of(test_weights[row]) : 0;
  }
  RankRange ranks(Index stratum, double confidence_level, int band) const;
  // How far that test row's rank lies beyond the first of its band.
  Index beyond_first(Index stratum, double confidence_level, VectorView test_weights,
                     Index row) const;

 private:
  std::vector<Index> copies_;
  std::map<Index, WholeWeights> pools_;
};

struct Weighted {
  double value;
  Index copies;
};
// The value of 0-based rank `rank`, counting copies, or ∞ if there are too few. Reorders `values`.
double select_weighted(std::span<Weighted> values, Index rank);

inline Index copies_at(std::span<const Index> copies, Index row) {
  return copies.empty() ? 1 : copies[row];
}

}  // namespace leaveout::conformal
