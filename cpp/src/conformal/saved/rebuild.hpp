// Checks the sizes and options of a fit that was read from a record, and then computes the matrices
// that it lacks. Each is defined beside its fit, whose code it shares.
#pragma once

#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

void rebuild(RidgeFit& fit, const Execution& execution);
void rebuild(HuberFit& fit, const Execution& execution);

}  // namespace leaveout::conformal
