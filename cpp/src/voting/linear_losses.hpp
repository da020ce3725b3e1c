// The totals of ballot.hpp for candidates that are linear models.
#pragma once

#include "voting/design.hpp"

namespace leaveout::voting {

// Each candidate is a row of weights, whose dot product with a row of the design is the residual.
// A vote's totals may all be off by one number, which changes no gap.
// For squared losses, `grams` may give each vote's row from subsample_grams.
Matrix total_losses(const Design& design, const RovePlan& plan, MatrixView candidates, bool squared,
                    const Execution& execution, MatrixView grams = {});

// Whether squared losses are summed sooner from each vote's Gram matrix than row by row.
bool grams_are_cheaper(const RovePlan& plan, Index width, Index n_candidates);

}  // namespace leaveout::voting
