#include "conformal/online/replay.hpp"

#include <algorithm>

#include "core/parallel.hpp"

namespace leaveout::conformal::online {

void for_columns(const Execution& execution, Index n_series,
                 const std::function<void(Columns columns, const Execution& inner)>& body) {
  // Series are independent, so the size of a task changes no result.
  const Index width =
      std::clamp(n_series / core::worker_count(execution), Index{1}, kSeriesPerTask);
  core::parallel_polling(
      execution, core::ceil_div(n_series, width),
      [&](Index task, int /*worker*/, const Execution& inner) {
        body({task * width, std::min(width, n_series - task * width)}, inner);
      },
      "series");
}

void replay(std::span<Stream> streams, Index first_step, Index first_column, MatrixView y,
            MatrixView predictions, View<double> intervals, const Execution& execution) {
  for (Index t = 0; t < y.rows; ++t) {
    if (t % 8192 == 0) core::checkpoint(execution);
    Index column = first_column;
    for (Stream& stream : streams) {
      const Band band = stream.issue(first_step + t, predictions(t, column));
      stream.observe(first_step + t, y(t, y.cols == 1 ? 0 : column));
      if (intervals.rows > 0) {
        intervals(t, 2 * column) = band.lower;
        intervals(t, 2 * column + 1) = band.upper;
      }
      ++column;
    }
  }
}

}  // namespace leaveout::conformal::online
