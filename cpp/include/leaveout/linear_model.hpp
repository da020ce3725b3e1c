// A fitted linear function, in the columns' own units.
#pragma once

#include "leaveout/matrix.hpp"

namespace leaveout {

struct LinearModel {
  Vector coefficients;
  double intercept = 0;
};

}  // namespace leaveout
