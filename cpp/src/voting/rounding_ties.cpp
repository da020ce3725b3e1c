// A loss has no natural unit, and a small gap beside a large one proves nothing: one wild row also
// makes some gaps 1e30 times others. So each candidate is compared with itself. A vote is *seen* if
// the candidate was fitted on all of its rows. The candidate *interpolates* if even its largest gap
// on seen votes vanishes beside its typical gap on the others. A candidate that misses a wild row
// can look like that by chance, so most of those that have both kinds of vote must agree.
#include "voting/rounding_ties.hpp"

#include <algorithm>
#include <cmath>

#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "voting/bits.hpp"

namespace leaveout::voting {
namespace {

// A gap vanishes beside another if it is at most this share of it.
constexpr double kVanishing = 1e-8;
// How far a rounding error may lie above the largest that was measured.
constexpr double kMostSpread = 1e6;

bool any_gap_vanishes(MatrixView gaps) {
  double smallest = HUGE_VAL;
  double largest = 0;
  for (Index b = 0; b < gaps.rows; ++b) {
    for (const double gap : gaps.row(b)) {
      smallest = std::min(smallest, gap > 0 ? gap : HUGE_VAL);
      largest = std::max(largest, gap);
    }
  }
  return smallest <= kVanishing * largest;
}

struct Witness {
  Index candidate;
  Bits rows;
  Vector seen_gaps;
  Vector unseen_gaps;
};

// The candidates that are large enough to have seen about 1% of the votes, with their gaps.
std::vector<Witness> gather_witnesses(const RovePlan& plan, const Nominations& nominations,
                                      MatrixView gaps, const Execution& execution) {
  const Subsamples& candidates = plan.candidates();
  std::vector<Witness> witnesses;
  for (Index j = 0; j < gaps.cols; ++j) {
    const Index subsample = nominations.subsamples[j];
    const double share = static_cast<double>(candidates.sizes()[subsample]) / candidates.n_rows();
    if (share < 1 && std::pow(share, plan.votes().sizes()[0]) >= 0.01) {
      witnesses.push_back({.candidate = j, .rows = candidates.members(subsample)});
    }
  }
  for (Index b = 0; b < gaps.rows && !witnesses.empty(); ++b) {
    core::checkpoint(execution);
    const std::vector<Index> vote = plan.votes().rows(b);
    for (Witness& witness : witnesses) {
      const bool seen =
          std::ranges::all_of(vote, [&](Index row) { return has_member(witness.rows, row); });
      (seen ? witness.seen_gaps : witness.unseen_gaps).push_back(gaps(b, witness.candidate));
    }
  }
  std::erase_if(witnesses, [](const Witness& witness) {
    return witness.seen_gaps.empty() || witness.unseen_gaps.empty();
  });
  return witnesses;
}

double lower_median(Vector& values) { return core::select(values, (std::ssize(values) - 1) / 2); }

}  // namespace

bool tie_rounding_errors(const RovePlan& plan, const Nominations& nominations, View<double> gaps,
                         const Execution& execution) {
  // After a split, no candidate has seen any vote.
  if (plan.options().split || !any_gap_vanishes(gaps)) return false;
  std::vector<Witness> witnesses = gather_witnesses(plan, nominations, gaps, execution);
  double largest_error = 0;
  Vector real_gaps;
  for (Witness& witness : witnesses) {
    const double error = std::ranges::max(witness.seen_gaps);
    const double real = lower_median(witness.unseen_gaps);
    if (!std::isfinite(real) || error >= kVanishing * real) continue;
    largest_error = std::max(largest_error, error);
    real_gaps.push_back(real);
  }
  if (largest_error == 0 || real_gaps.size() < 2 || 2 * real_gaps.size() <= witnesses.size()) {
    return false;
  }
  const double level = std::min(kMostSpread * largest_error, kVanishing * lower_median(real_gaps));
  for (Index b = 0; b < gaps.rows; ++b) {
    for (double& gap : gaps.row(b)) gap = gap <= level ? 0 : gap;
  }
  return true;
}

}  // namespace leaveout::voting
