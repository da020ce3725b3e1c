#include "conformal/saved/calibration.hpp"

#include "saving/fields.hpp"

namespace leaveout::saving {

// "signed" cannot be the name of a member.
LEAVEOUT_FIELDS(conformal::CalibrationScores, LEAVEOUT_FIELD(scores), LEAVEOUT_FIELD(strata),
                LEAVEOUT_FIELD(weights), visit("signed", value.is_signed));

}  // namespace leaveout::saving

namespace leaveout::conformal {

saving::Record saved_form(const Calibration& calibration) {
  const CalibrationScores& given = calibration.given();
  const auto unless_empty = [](const auto& values) {
    return values.empty() ? saving::Record{} : saving::to_record(values);
  };
  saving::Record::Map entries;
  entries.emplace_back("scores", saving::to_record(given.scores));
  entries.emplace_back("strata", unless_empty(given.strata));
  entries.emplace_back("weights", unless_empty(given.weights));
  entries.emplace_back("signed", saving::to_record(given.is_signed));
  return {std::move(entries)};
}

template <>
Calibration restore<Calibration>(const saving::Record& saved, const Execution& /*execution*/) {
  // No default could stand in for either of these.
  for (const char* name : {"scores", "signed"}) {
    core::require(!saved.at(name).is_nothing(), "the entry '", name, "' is empty");
  }
  return Calibration(saving::read<CalibrationScores>(saved));
}

}  // namespace leaveout::conformal
