#include "conformal/sets/saved.hpp"

#include "conformal/sets/state.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::ScoredLabels, LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(labels),
                LEAVEOUT_FIELD(strata), LEAVEOUT_FIELD(scores), LEAVEOUT_FIELD(weights));

}  // namespace leaveout::saving

namespace leaveout::conformal {

saving::Record saved_form(const SetCalibration& calibration) {
  return saving::to_record(calibration.state().given);
}

template <>
SetCalibration restore<SetCalibration>(const saving::Record& saved,
                                       const Execution& /*execution*/) {
  return SetCalibration(
      std::make_shared<const SetCalibration::State>(saving::read<ScoredLabels>(saved)));
}

}  // namespace leaveout::conformal
