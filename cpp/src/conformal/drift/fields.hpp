// An alarm's state as a record. These names are part of the saved format.
#pragma once

#include "leaveout/conformal/drift.hpp"
#include "saving/fields.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::DriftOptions, LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(seed));
LEAVEOUT_FIELDS(conformal::DriftState, LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(scores),
                LEAVEOUT_FIELD(evidence), LEAVEOUT_FIELD(wealth), LEAVEOUT_FIELD(alarm_step),
                LEAVEOUT_FIELD(scores_rose));

}  // namespace leaveout::saving
