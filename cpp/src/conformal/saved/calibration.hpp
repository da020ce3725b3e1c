// The saved form of a Calibration: its scores, strata and weights in the order of the rows.
#pragma once

#include "conformal/saved/fits.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal {

saving::Record saved_form(const Calibration& calibration);

// The record may come from a damaged file, so all of it is checked.
template <>
Calibration restore<Calibration>(const saving::Record& saved, const Execution& execution);

}  // namespace leaveout::conformal
