// Candidates with as many parameters as rows reproduce the rows that they were fitted on. On a vote
// made of such rows their losses are rounding errors, which must not choose the winner.
#pragma once

#include "leaveout/voting/rove.hpp"

namespace leaveout::voting {

// Sets the gaps (votes × candidates) that are rounding errors of this kind to 0, and returns
// whether there were any.
bool tie_rounding_errors(const RovePlan& plan, const Nominations& nominations, View<double> gaps,
                         const Execution& execution);

}  // namespace leaveout::voting
