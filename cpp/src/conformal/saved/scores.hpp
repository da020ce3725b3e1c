// The saved forms of what calibrates a user's model.
#pragma once

#include "conformal/saved/fits.hpp"
#include "leaveout/conformal/error_scale.hpp"
#include "leaveout/conformal/weights.hpp"
#include "saving/fields.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(conformal::ConformityScore, "absolute", "relative", "quantile");
LEAVEOUT_NAMES(conformal::Weighting, "none", "shift", "groups");
LEAVEOUT_FIELDS(conformal::LabelRange, LEAVEOUT_FIELD(low), LEAVEOUT_FIELD(high));

}  // namespace leaveout::saving

namespace leaveout::conformal {

saving::Record saved_form(const SplitCalibration& calibration);
saving::Record saved_form(const ErrorScale& scale);

// The records may come from a damaged file, so all of them is checked.
template <>
SplitCalibration restore<SplitCalibration>(const saving::Record& saved, const Execution& execution);
template <>
ErrorScale restore<ErrorScale>(const saving::Record& saved, const Execution& execution);

}  // namespace leaveout::conformal
