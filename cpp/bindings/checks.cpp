// The module leaveout._core.checks: tests of exchangeability, and the drift alarm.
#include "conformal/drift/fields.hpp"
#include "convert.hpp"
#include "leaveout/exchangeability.hpp"
#include "record.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(OrderStatistics, LEAVEOUT_FIELD(level_drift), LEAVEOUT_FIELD(spread_drift),
                LEAVEOUT_FIELD(level_dependence), LEAVEOUT_FIELD(spread_dependence));
LEAVEOUT_FIELDS(ExchangeabilityCheck, LEAVEOUT_FIELD(p_value), LEAVEOUT_FIELD(finding),
                LEAVEOUT_FIELD(statistics), LEAVEOUT_FIELD(n_permutations), LEAVEOUT_FIELD(ranks),
                LEAVEOUT_FIELD(guarantee));

}  // namespace leaveout::saving

namespace leaveout::bindings {

void bind_checks(py::module_&& module) {
  module.def("check_exchangeability", [](const Array& scores, std::uint64_t seed,
                                         const Execution& run) {
    return to_record(without_gil([&] { return check_exchangeability(vector(scores), seed, run); }));
  });
  module.def("looks_ordered", [](const Array& scores, std::uint64_t seed) {
    return without_gil([&] { return looks_ordered(vector(scores), seed); });
  });

  // Whatever reads or changes an alarm keeps the GIL, so that threads take turns.
  using conformal::DriftAlarm;
  py::class_<DriftAlarm>(module, "Alarm")
      .def(py::init([](const Array& scores, double level, std::uint64_t seed) {
        return DriftAlarm(vector(scores), {level, seed});
      }))
      .def("update", [](DriftAlarm& alarm, const Array& scores,
                        const Execution& run) { return alarm.update(vector(scores), run); })
      .def("confidence_level",
           [](const DriftAlarm& alarm) { return alarm.state().options.confidence_level; })
      .def("alarm_step", [](const DriftAlarm& alarm) { return alarm.state().alarm_step; })
      .def("scores_rose", [](const DriftAlarm& alarm) { return alarm.state().scores_rose; })
      .def("history", [](const DriftAlarm& alarm) { return to_numpy(alarm.state().evidence); })
      .def("evidence", &DriftAlarm::evidence)
      .def("threshold", &DriftAlarm::threshold)
      .def("n_steps", &DriftAlarm::n_steps)
      .def("n_reference", &DriftAlarm::n_reference)
      .def("guarantee", [](const DriftAlarm& alarm) { return to_record(alarm.guarantee()); })
      .def("saved", [](const DriftAlarm& alarm) { return to_record(alarm.state()); })
      .def_static("restore", [](const Record& saved) {
        return DriftAlarm::resume(read<conformal::DriftState>(saved));
      });
}

}  // namespace leaveout::bindings
