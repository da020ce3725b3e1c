// Finds the few training rows that can decide a test row's interval.
//
// |ρ_ij| ≤ √(h_i/(1 − h_i))·reach with reach = √(h_j/(1 + h_j)), so each row's value lies in a
// bracket that depends on the test row only through its reach. Rows whose bracket lies wholly to
// one side of the k-th value's are merely counted. Rung r serves reaches up to 2^(−r/4), and is
// built from the survivors of the rung above.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

struct Rung {
  // Set if the answer is the same for every test row of this rung.
  std::optional<double> settled;
  // The survivors in ascending order of t, and the 0-based rank wanted among them.
  std::vector<Index> rows;
  Vector scores;
  Index rank = 0;
  // How many identical training rows each survivor stands for; empty means one each.
  std::vector<Index> copies;
};

struct Weighted {
  double value;
  Index copies;
};
// The value of 0-based rank `rank`, counting copies. Reorders `values`.
double select_weighted(std::span<Weighted> values, Index rank);

class Ladder {
 public:
  static constexpr int kRungs = 64;
  // The lowest rung that serves this leverage.
  static int rung_for(double leverage);

  Ladder(const RidgeFit& fit, std::span<const Index> scored, double confidence_level);

  // Builds the rungs down to this one if need be.
  Rung rung(int index);

 private:
  struct Candidate {
    Index row;
    Index copies;
    double score;
    double sway;
  };
  struct Survivors {
    std::optional<double> settled;
    std::vector<Candidate> candidates;
    Index rank = 0;
  };

  static Survivors prune(Survivors above, double reach);
  static void merge_identical(const RidgeFit& fit, std::vector<Candidate>& candidates);

  std::deque<Survivors> rungs_;
};

}  // namespace leaveout::conformal
