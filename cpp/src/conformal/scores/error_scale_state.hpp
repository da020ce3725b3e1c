// What an ErrorScale holds.
#pragma once

#include "conformal/local/spread.hpp"
#include "leaveout/conformal/error_scale.hpp"

namespace leaveout::conformal {

struct ErrorScale::State {
  // The inputs of the spread are the band's middle, its width, and then the columns of x.
  static constexpr Index kBandInputs = 2;

  ConformityScore score = ConformityScore::absolute;
  // For each column of x: what NaN is replaced by.
  Vector fill;
  // σ is the exponential of the ramps' sum of sizes.
  std::vector<Ramp> ramps;
  double typical_size = 0;
};

}  // namespace leaveout::conformal
