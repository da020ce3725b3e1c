// The transfer theorem: any bound for independent rows holds on a spaced sample.
//
// Every a-th of n rows makes m = ⌈n/a⌉ rows whose law is within (m − 1)·β(a) of independence. The
// spacing is the smallest for which this is at most half of the failure probability δ. A bound
// that fails on independent rows with probability δ − (m − 1)·β(a) fails on these with at most δ.
#pragma once

#include <optional>
#include <vector>

#include "leaveout/certify/dependence.hpp"
#include "leaveout/guarantee.hpp"

namespace leaveout::certify {

struct SpacingOptions {
  double confidence_level = 0.95;
  // For a model trained on earlier rows of the stream, the distance from the last of those to the
  // first of these. β(gap) comes out of δ.
  std::optional<Index> gap;
};

struct SpacedSample {
  std::vector<Index> rows;
  Index spacing = 1;
  // The level at which to run the bound for independent rows.
  double confidence_level = 0;
  Guarantee guarantee;
};

SpacedSample spaced_sample(Index n_samples, const Dependence& dependence,
                           const SpacingOptions& options = {}, const Execution& execution = {});

}  // namespace leaveout::certify
