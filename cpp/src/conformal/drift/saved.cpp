// An alarm as a file that Python opens too.
#include "conformal/drift/fields.hpp"
#include "conformal/serving/estimator.hpp"

namespace leaveout::conformal {

void save_drift_alarm(const DriftAlarm& alarm, const std::filesystem::path& path) {
  saving::Record::Map state;
  serving::put(state, "_alarm", saving::to_record(alarm.state()));
  saving::write_archive(serving::make_object("DriftAlarm", std::move(state)), path);
}

DriftAlarm load_drift_alarm(const std::filesystem::path& path) {
  return serving::open_file(path, [](const saving::Record& record) {
    core::require<serving::Refusal>(serving::kind_of(record) == "DriftAlarm", "holds a ",
                                    serving::kind_of(record),
                                    "; load_drift_alarm opens only a DriftAlarm");
    const saving::Record& state = serving::state_of(record, "DriftAlarm").at("_alarm");
    return DriftAlarm::resume(saving::read<DriftState>(state));
  });
}

}  // namespace leaveout::conformal
