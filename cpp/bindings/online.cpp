// The module leaveout._core.online: intervals around forecasts.
#include "leaveout/conformal/online.hpp"

#include "conformal/online/saved.hpp"
#include "convert.hpp"
#include "record.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::OnlineOptions, LEAVEOUT_FIELD(confidence_level), LEAVEOUT_FIELD(horizon),
                LEAVEOUT_FIELD(period));
LEAVEOUT_FIELDS(conformal::BacktestOptions, LEAVEOUT_FIELD(confidence_level),
                LEAVEOUT_FIELD(horizons), LEAVEOUT_FIELD(period), LEAVEOUT_FIELD(warm_start_steps));

}  // namespace leaveout::saving

namespace leaveout::bindings {
namespace {

using namespace conformal;

// An array for each figure, since there may be a million series.
Record::Map coverage_columns(const std::vector<OnlineCoverage>& series, Guarantee guarantee) {
  std::vector<Index> counted;
  Vector coverage;
  Vector bounds;
  for (const OnlineCoverage& one : series) {
    counted.push_back(one.n_counted);
    coverage.push_back(one.coverage);
    bounds.push_back(one.coverage_bound);
  }
  Record::Map entries;
  entries.emplace_back("n_counted", to_record(std::move(counted)));
  entries.emplace_back("coverage", to_record(std::move(coverage)));
  entries.emplace_back("coverage_bound", to_record(std::move(bounds)));
  entries.emplace_back("guarantee", to_record(std::move(guarantee)));
  return entries;
}

Record run_backtest(const Array& y, const Array& predictions, const Record& options,
                    const Execution& run) {
  OnlineIntervals result = without_gil([&] {
    return online_intervals(matrix(y), matrix(predictions), read<BacktestOptions>(options), run);
  });
  Record::Map entries = coverage_columns(result.series, result.guarantee);
  entries.emplace_back("intervals", to_record(std::move(result.intervals)));
  return {std::move(entries)};
}

}  // namespace

// Whatever reads or changes a live state keeps the GIL, so that threads take turns.
void bind_online(py::module_&& module) {
  module.def("backtest", &run_backtest);
  py::class_<OnlineConformal>(module, "Streams")
      .def(py::init([](const Record& options, Index n_series) {
        return OnlineConformal(read<OnlineOptions>(options), n_series);
      }))
      .def("predict_interval",
           [](OnlineConformal& live, const Array& predictions, int threads) {
             return to_numpy(live.predict_interval(vector(predictions), {.threads = threads}));
           })
      .def("update", [](OnlineConformal& live, const Array& y) { live.update(vector(y)); })
      .def(
          "warmed",
          [](OnlineConformal copy, const Array& y, const Array& predictions, const Execution& run) {
            without_gil([&] { copy.warm_start(matrix(y), matrix(predictions), run); });
            return copy;
          })
      .def("options", [](const OnlineConformal& live) { return to_record(live.options()); })
      .def("n_series", &OnlineConformal::n_series)
      .def("n_steps", &OnlineConformal::n_steps)
      .def("n_pending", &OnlineConformal::n_pending)
      .def("report",
           [](const OnlineConformal& live) {
             return Record{coverage_columns(live.coverage(), live.guarantee())};
           })
      .def("saved", &online::saved_streams)
      .def_static("restore", &online::restore_streams);
}

}  // namespace leaveout::bindings
