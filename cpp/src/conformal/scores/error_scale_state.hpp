// What an ErrorScale holds.
#pragma once

#include "conformal/local/spread.hpp"
#include "leaveout/conformal/error_scale.hpp"

namespace leaveout::conformal {

struct ErrorScale::State {
  // The inputs of the spread are the band's middle, its width, and then the columns of x.
  static constexpr Index kBandInputs = 2;
  static constexpr double kLargestLog = 200;

  ConformityScore score = ConformityScore::absolute;
  // For each column of x: what NaN is replaced by.
  Vector fill;
  // σ is the exponential of the ramps' sum of sizes, or of `most_log` if that is less.
  std::vector<Ramp> ramps;
  double typical_size = 0;
  double most_log = 0;
};

}  // namespace leaveout::conformal
