// Summaries of prediction sets on labelled rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "leaveout/conformal/sets.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

struct SetSummary {
  Index n_rows = 0;
  double coverage = 0;
  // The exact 95% interval of Clopper and Pearson, for independent rows.
  double coverage_low = 0;
  double coverage_high = 1;
  double mean_size = 0;
  // The standard error of the mean size. It is NaN for one row.
  double size_error = 0;
  // The sets with no label, and with exactly one.
  Index n_empty = 0;
  Index n_single = 0;
};

// `sets` is rows by classes. A label below 0 is of a class that has
// no column, and counts as missed. Gives one summary for each group. Groups are numbered from 0,
// without gaps; empty means one of all rows.
std::vector<SetSummary> summarize_sets(std::span<const Index> labels, View<const std::uint8_t> sets,
                                       std::span<const Index> groups = {});
// The same for sets of one level.
std::vector<SetSummary> summarize_sets(std::span<const Index> labels, const LabelSets& sets,
                                       std::span<const Index> groups = {});

}  // namespace leaveout::conformal
