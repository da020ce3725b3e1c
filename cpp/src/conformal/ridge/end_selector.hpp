// Step 3 of batch.hpp for one group: from the rows' z to the value of the wanted rank for each end.
#pragma once

#include <array>

#include "conformal/ridge/candidates.hpp"

namespace leaveout::conformal {

// One value for each lane. One side has the same below and above.
struct EndValues {
  std::array<double, kPanel> below{};
  std::array<double, kPanel> above{};
};

// At most kPanel test rows, and what they are ranked among.
struct RankedGroup {
  // Their numbers in the call.
  std::span<const Index> rows;
  const Candidates& candidates;
  const CandidateFinder& finder;
  Index level;
};

// Serves one thread, and keeps its memory for the next group.
class EndSelector {
 public:
  // Rows that are taken alone give their cross-leverages in place of z.
  EndSelector(const RidgeFit& fit, Side side, bool takes_rows_alone)
      : fit_(fit), size_(fit.whitener.rows()), side_(side), takes_rows_alone_(takes_rows_alone) {}

  // From z/√(1 + h) for each lane. Spare lanes repeat a row.
  EndValues select(const RankedGroup& group, const std::array<const double*, kPanel>& z);
  // For a rounded list, from a panel of z whose lanes are multiplied by `shrink`.
  EndValues select(const RankedGroup& group, const Matrix& panel, const double* shrink);

 private:
  EndValues select_both(const RankedGroup& group);
  EndValues select_among(const RankedGroup& group, Index first, Index count);
  EndValues select_rounded(const RankedGroup& group, Index first, Index count);
  EndValues select_one_side(const RankedGroup& group);
  void find_rho(const RankedGroup& group, Index first, Index count);

  const RidgeFit& fit_;
  Index size_;
  Side side_;
  bool takes_rows_alone_;

  std::array<const double*, kPanel> rows_{};
  // The panel of z, and the listed rows' values for each lane.
  Matrix z_;
  Matrix below_;
  Matrix above_;
  // The same for rounded lists.
  std::vector<float> rounded_z_;
  std::vector<float> rounded_below_;
  std::vector<float> rounded_above_;
  std::vector<Weighted> weighted_;
  // How many more groups the middles of shortlists have served than failed.
  Index middle_credit_ = 0;
};

}  // namespace leaveout::conformal
