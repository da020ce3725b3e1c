// The saved form of a SetCalibration: its options, and the label, stratum and score of each row.
#pragma once

#include "conformal/saved/fits.hpp"
#include "leaveout/conformal/set_calibration.hpp"
#include "saving/fields.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(conformal::SetScore, "lac", "aps", "raps", "top_k");
LEAVEOUT_FIELDS(conformal::SetOptions, LEAVEOUT_FIELD(score), LEAVEOUT_FIELD(class_conditional),
                LEAVEOUT_FIELD(raps_penalty), LEAVEOUT_FIELD(raps_free_ranks),
                LEAVEOUT_FIELD(n_classes), LEAVEOUT_FIELD(model_classes));

}  // namespace leaveout::saving

namespace leaveout::conformal {

saving::Record saved_form(const SetCalibration& calibration);

// The record may come from a damaged file, so all of it is checked.
template <>
SetCalibration restore<SetCalibration>(const saving::Record& saved, const Execution& execution);

}  // namespace leaveout::conformal
