// The saved form of a ramp, which the local model and the error scale share.
#pragma once

#include "conformal/local/spread.hpp"
#include "saving/fields.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::Ramp, LEAVEOUT_FIELD(input), LEAVEOUT_FIELD(low), LEAVEOUT_FIELD(high),
                LEAVEOUT_FIELD(size), LEAVEOUT_FIELD(tilt));

}  // namespace leaveout::saving
