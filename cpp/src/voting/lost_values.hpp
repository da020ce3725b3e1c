// Signs that the rows which a refit dropped are rare but real.
#pragma once

#include "leaveout/voting/refit.hpp"

namespace leaveout::voting {

// A warning if y is a label or a rating, if the kept rows all have the same y, or if too many rows
// were dropped to be accidents.
std::optional<std::string> lost_outcome_warning(VectorView y, Rows dropped);

}  // namespace leaveout::voting
