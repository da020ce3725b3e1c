// The totals of ballot.hpp for candidates that are linear models.
#pragma once

#include "voting/design.hpp"

namespace leaveout::voting {

// Each candidate is a row of weights, whose dot product with a row of the design is the residual.
// A vote's totals may all be off by one number, which changes no gap.
Matrix total_losses(const Design& design, const RovePlan& plan, MatrixView candidates, bool squared,
                    const Execution& execution);

}  // namespace leaveout::voting
