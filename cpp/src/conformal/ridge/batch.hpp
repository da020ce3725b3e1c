// The exact ridge intervals of a batch of test rows, by the formula in
// leaveout/conformal/ridge.hpp.
//
// The formula needs ρ for a training row i and a test row j. That is the dot product of
// direction_i/√(1 − h_i) and z_j/√(1 + h_j), where form.hpp supplies the directions and z. Only the
// rows on the shortlist of the test row's tier need it; see shortlist.hpp. The steps are:
//
//   1. Find each row's prediction, leverage and z.
//   2. Sort the rows into groups, each of one tier and small enough for a panel
//      (kernels/panels.hpp).
//   3. For each confidence level and group, get all the ρ from one matrix product, and select
//      the value of the wanted rank for each end of each interval.
//
// Rows that are taken alone (lone_row.hpp) get their ρ in step 1. Where all ρ are tiny, step 3
// is done in single precision; see rounded_list.hpp.
// One thread may go from step 1 straight to step 3 for a panel whose rows have like leverages.
#pragma once

#include <map>

#include "conformal/ridge/end_selector.hpp"

namespace leaveout::conformal {

// What all batches of one call share. Each writes its own rows of the intervals.
struct RidgeCall {
  const PreparedRidge::Kept& kept;
  // Null if rows are taken alone.
  const RidgeForm* form;
  MatrixView x;
  const IntervalRequest& request;
  View<double> intervals;
};

// Serves one batch at a time, and keeps its memory for the next.
class BatchSolver {
 public:
  explicit BatchSolver(const RidgeCall& call)
      : call_(call), fit_(call.kept.fit), size_(fit_.whitener.rows()) {}

  // The rows are all of the finder's stratum and band.
  void solve(std::span<const Index> rows, CandidateFinder& finder, const Execution& execution);

 private:
  // At most kPanel rows of one tier, given by their positions in the batch.
  struct Group {
    int tier;
    std::span<const Index> members;
  };
  struct Scratch {
    RidgePanel panel;
    EndSelector selector;
  };
  // Of a row that needs no group.
  static constexpr int kNoTier = -1;

  void note_rows(Index first, VectorView predictions, VectorView leverages, double* shrink);
  void project_rows_alone(const Execution& execution);
  const Candidates* rounded_candidates(Index level, int tier);
  bool solve_panel(Index first, Index count, const double* shrink);
  void project(const Execution& execution);
  std::vector<Group> group_by_tier();
  void solve_level(const std::vector<Group>& groups, Index level, const Execution& execution);
  void solve_group(const Group& group, const Candidates& candidates, Index level,
                   EndSelector& selector);
  void write(std::span<const Index> members, Index level, const EndValues& values);

  const RidgeCall& call_;
  const RidgeFit& fit_;
  Index size_;
  std::vector<Scratch> scratch_;

  std::span<const Index> batch_;
  CandidateFinder* finder_ = nullptr;
  // Each row's z/√(1 + h), or if it is taken alone its cross-leverages over √(1 + h).
  Matrix z_;
  Vector centers_;
  Vector leverages_;
  // σ·√(1 + h), which is infinite for a row that overflowed.
  Vector stretches_;
  std::vector<int> tiers_;
  std::array<std::vector<Index>, Shortlister::kTiers> in_tier_;
  // By level and tier.
  std::map<std::pair<Index, int>, Candidates> rounded_;
};

}  // namespace leaveout::conformal
