// How slowly a stream may mix and still certify a target, for when its mixing time is unknown.
//
// The spectral bound of fixed_vote.hpp rises with the relaxation time τ. So on the one event on
// which it holds at the true τ, it holds at every larger τ, and the τ may be chosen after looking.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::certify {

struct RelaxationLimit {
  // The largest τ at which ReversibleChain(τ) certifies the target. None if τ = 1 does not.
  std::optional<double> relaxation_time;
  // (integrated_time(errors) + 1)/2, and at least 1. It estimates a lower bound on the true τ.
  double apparent_time = 1;
  double target = 0;
  // The error rate on all the rows.
  double estimate = 0;
  double confidence_level = 0;
  Index n_samples = 0;
  // The certified error rate at a range of τ.
  Vector curve_times;
  Vector curve_bounds;
  Guarantee guarantee;
  // Not empty if the errors themselves look slower than the limit allows.
  std::vector<std::string> warnings;
};

// `errors` holds 0 or 1 for each row, in time order. The result states an assumption under which
// the error rate is at most `target`. It does not test that assumption.
RelaxationLimit max_relaxation_time(VectorView errors, double target,
                                    double confidence_level = 0.95,
                                    const Execution& execution = {});

}  // namespace leaveout::certify
