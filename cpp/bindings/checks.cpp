// The module leaveout._core.checks: tests of exchangeability.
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
}

}  // namespace leaveout::bindings
