#include "conformal/saved/scores.hpp"

#include "conformal/saved/ramp.hpp"
#include "conformal/scores/error_scale_state.hpp"
#include "conformal/scores/state.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::SplitScores, LEAVEOUT_FIELD(score), LEAVEOUT_FIELD(from_high),
                LEAVEOUT_FIELD(from_low), LEAVEOUT_FIELD(strata), LEAVEOUT_FIELD(is_signed),
                LEAVEOUT_FIELD(typical_size), LEAVEOUT_FIELD(weights));
LEAVEOUT_FIELDS(conformal::ErrorScale::State, LEAVEOUT_FIELD(score), LEAVEOUT_FIELD(fill),
                LEAVEOUT_FIELD(ramps), LEAVEOUT_FIELD(typical_size), LEAVEOUT_FIELD(most_log));

}  // namespace leaveout::saving

namespace leaveout::conformal {
namespace {

// No default could stand in for a member of these. Only a record without weights may lack them.
template <class State>
State read_whole(const saving::Record& saved) {
  auto state = saving::read<State>(saved);
  saving::Fields<State>::each(state, [&](const char* name, const auto&) {
    if (std::string_view(name) != "weights") saved.at(name);
  });
  return state;
}

}  // namespace

saving::Record saved_form(const SplitCalibration& calibration) {
  return saving::to_record(calibration.state().given);
}

saving::Record saved_form(const ErrorScale& scale) { return saving::to_record(scale.state()); }

template <>
SplitCalibration restore<SplitCalibration>(const saving::Record& saved,
                                           const Execution& /*execution*/) {
  return SplitCalibration(
      std::make_shared<const SplitCalibration::State>(read_whole<SplitScores>(saved)));
}

template <>
ErrorScale restore<ErrorScale>(const saving::Record& saved, const Execution& /*execution*/) {
  using State = ErrorScale::State;
  auto state = std::make_shared<const State>(read_whole<State>(saved));
  bool is_sound = core::all_finite(state->fill) && std::isfinite(state->typical_size) &&
                  std::abs(state->most_log) <= State::kLargestLog;
  for (const Ramp& ramp : state->ramps) {
    is_sound &= ramp.input >= 0 && ramp.input < State::kBandInputs + std::ssize(state->fill) &&
                ramp.low < ramp.high && std::isfinite(ramp.high - ramp.low) &&
                std::abs(ramp.size) < 1e100;
  }
  core::require(is_sound, "the noise scale is damaged; fit the model again");
  return ErrorScale(std::move(state));
}

}  // namespace leaveout::conformal
