// An upper bound on a classifier's error rate under the stream's stationary law.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::certify {

struct Term {
  std::string name;
  double value = 0;
};

struct Certificate {
  // min(raw_bound, 1).
  double upper = 1;
  double raw_bound = 1;
  // The error rate on all the rows.
  double estimate = 0;
  // The bound says nothing. `reason` says why, and `rows_needed` about how many rows like these
  // would bring it below 1, if any number would.
  bool vacuous = true;
  std::string reason;
  std::optional<Index> rows_needed;
  // They add up to raw_bound.
  std::vector<Term> terms;
  // What the failure probability was spent on: "sampling", and where they cost anything "mixing",
  // "gap", "monte_carlo" and "eigensolver".
  std::vector<Term> budget;
  std::string method;
  double confidence_level = 0;
  Index n_samples = 0;
  // The spacing of the rows used, or the length of a block.
  Index block_length = 1;
  // The number of independent rows that the bound treats the stream as worth.
  double effective_size = 0;
  Guarantee guarantee;
  // Reasons to distrust the dependence model.
  std::vector<std::string> warnings;
};

}  // namespace leaveout::certify
