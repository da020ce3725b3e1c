// Counts the nulls that reach a test row's score after the rank-one update of ridge_p_values.cpp,
// which moves null i's score to ŷ_i − c_ij·u.
//
// Each c_ij costs a dot product, but few are needed. Given a range that holds every c_ij, most
// nulls are counted, or not, by their place in a sorted list. Two ranges are known:
//
//   |c_ij| ≤ √(h_i·h_j), for leverages h.
//   c_ij = m·z_j + a_i·m + a_i·(z_j − m), for a central direction m and a_i = direction_i − m.
//
// The second matters when X has heavy tails. A few rows then set the scale, and all others have
// nearly the same direction and score, so that the first range would leave most of them in doubt.
//
// One unusual null would widen a range for all. So the nulls are put in bands of similar leverage
// and similar ‖a_i‖, and each band has its own ranges.
#pragma once

#include <vector>

#include "conformal/ridge/form.hpp"

namespace leaveout::conformal {

class NullBands {
 public:
  NullBands(const RidgeFit& fit, const RidgeForm& form, std::span<const Index> null_rows,
            const Execution& execution);

  // How many nulls score at least `level` after the update for one test row. If `places` has an
  // entry for each band, the search starts there and leaves where it ended.
  Index count_reaching(VectorView z, double leverage, double u, double level,
                       std::span<Index> places) const;
  Index n_bands() const { return std::ssize(bands_); }

 private:
  // Distinct nulls, in ascending order of ŷ.
  struct Band {
    // The largest √h_i, ‖a_i‖ and |a_i·m|.
    double root_leverage = 0;
    double distance = 0;
    double overlap = 0;
    Vector scores;
    // Each null's row of directions_.
    std::vector<Index> lines;
    // How many nulls come before each one, copies included, and then the total.
    std::vector<Index> before = {0};
  };

  // A row for each distinct null, whose dot product with a test row's z is c_ij.
  Matrix directions_;
  Vector center_;
  double center_norm_ = 0;
  std::vector<Band> bands_;
};

}  // namespace leaveout::conformal
