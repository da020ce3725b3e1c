// A label's lead is the number of splits whose interval holds it, less the number that miss it. It
// wins the vote if its lead is above 0 at the end or, for SplitVote::every_prefix, after each
// split.
//
// The lead changes only at the ends of the splits' intervals. So the lowest winning label is some
// split's lower end and the highest some split's upper end, and only those need to be tried.
#include "leaveout/conformal/multi_split.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::conformal {

double level_per_split(double confidence_level) {
  core::require_fraction("confidence_level", confidence_level);
  return std::min((1 + confidence_level) / 2, std::nextafter(1.0, 0.0));
}

Matrix merge_splits(MatrixView lower, MatrixView upper, VectorView fallback, SplitVote vote,
                    const Execution& execution) {
  core::require_shape("lower", lower);
  core::require_shape("upper", upper);
  const Index splits = lower.cols;
  core::require_count("n_splits", splits, 1, kMostSplits);
  core::require(upper.cols == splits, "upper has ", upper.cols, " splits but lower has ", splits);
  core::require_same_rows("upper", upper.rows, "lower", lower.rows);
  core::require_same_rows("fallback", std::ssize(fallback), "lower", lower.rows);
  core::require_finite("fallback", fallback);

  Matrix merged(lower.rows, 2);
  const auto merge_row = [&](Index j, Vector& ends) {
    for (Index k = 0; k < splits; ++k) {
      core::require(lower(j, k) <= upper(j, k), "split ", k, " gives row ", j, " the interval (",
                    lower(j, k), ", ", upper(j, k), "); it needs lower <= upper");
    }
    const auto wins = [&](double label) {
      Index lead = 0;
      for (Index k = 0; k < splits; ++k) {
        lead += lower(j, k) <= label && label <= upper(j, k) ? 1 : -1;
        if (lead <= 0 && vote == SplitVote::every_prefix) return false;
      }
      return lead > 0;
    };
    // Ends are tried from the outside in. Those in the outer half lie in too few intervals to win,
    // unless they equal a later one.
    const auto outermost = [&](VectorView candidates, auto outward) {
      ends.assign(candidates.begin(), candidates.end());
      std::ranges::sort(ends, outward);
      const auto found = std::find_if(ends.begin() + splits / 2, ends.end(), wins);
      return found == ends.end() ? fallback[j] : *found;
    };
    merged(j, 0) = outermost(lower.row(j), std::less{});
    merged(j, 1) = outermost(upper.row(j), std::greater{});
  };
  core::parallel_blocks(execution, lower.rows, 64, [&](Index begin, Index end, int) {
    Vector ends;
    for (Index j = begin; j < end; ++j) merge_row(j, ends);
  });
  return merged;
}

}  // namespace leaveout::conformal
