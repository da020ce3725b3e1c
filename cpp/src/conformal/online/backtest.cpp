#include <algorithm>

#include "conformal/online/guarantee.hpp"
#include "conformal/online/inputs.hpp"
#include "conformal/online/replay.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::conformal {
namespace {

// One for each horizon.
std::vector<online::Settings> backtest_settings(const BacktestOptions& options, Index n_series) {
  core::require(options.horizons.size() == 1 || std::ssize(options.horizons) == n_series,
                "horizon has ", options.horizons.size(), " values but predictions has ", n_series,
                " columns; give one horizon, or one for each column");
  std::vector<online::Settings> settings;
  for (const Index horizon : options.horizons) {
    const OnlineOptions one{options.confidence_level, horizon, options.period};
    online::require_options(one);
    settings.emplace_back(one);
  }
  return settings;
}

void require_backtest_memory(MatrixView predictions, const BacktestOptions& options,
                             const Execution& execution) {
  const Index at_once =
      std::min(predictions.cols, online::kSeriesPerTask * core::worker_count(execution));
  const double streams = static_cast<double>(at_once) *
                         online::Stream::bytes(std::ranges::max(options.horizons), options.period);
  const double per_series = 16 * static_cast<double>(predictions.rows) + sizeof(OnlineCoverage);
  core::require_memory(streams + per_series * static_cast<double>(predictions.cols), "the backtest",
                       "pass fewer series at a time");
}

}  // namespace

OnlineIntervals online_intervals(MatrixView y, MatrixView predictions,
                                 const BacktestOptions& options, const Execution& execution) {
  online::require_history(y, predictions);
  const std::vector<online::Settings> settings = backtest_settings(options, predictions.cols);
  const Index warm = options.warm_start_steps;
  core::require(warm >= 0 && warm <= y.rows, "warm_start_steps=", warm, " must be from 0 to the ",
                y.rows, " steps of y");
  require_backtest_memory(predictions, options, execution);

  OnlineIntervals result;
  result.intervals = Matrix::uninitialized(y.rows, 2 * predictions.cols);
  result.series.resize(predictions.cols);
  online::for_columns(
      execution, predictions.cols, [&](online::Columns columns, const Execution& inner) {
        std::vector<online::Stream> streams;
        streams.reserve(columns.count);
        for (Index j = 0; j < columns.count; ++j) {
          streams.emplace_back(settings[settings.size() == 1 ? 0 : columns.first + j]);
        }
        const auto run = [&](Index first, Index count) {
          if (count == 0) return;
          online::replay(streams, first, columns.first, y.middle_rows(first, count),
                         predictions.middle_rows(first, count),
                         result.intervals.view().middle_rows(first, count), inner);
        };
        run(0, warm);
        for (online::Stream& stream : streams) stream.start_count(warm);
        run(warm, y.rows - warm);
        for (Index j = 0; j < columns.count; ++j) {
          result.series[columns.first + j] = streams[j].coverage(y.rows);
        }
      });
  result.guarantee = online::long_run_guarantee(result.series, options.confidence_level);
  return result;
}

}  // namespace leaveout::conformal
