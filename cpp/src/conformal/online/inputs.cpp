#include "conformal/online/inputs.hpp"

#include <cmath>

#include "core/checks.hpp"

namespace leaveout::conformal::online {
namespace {

void require_sizes(std::string_view name, MatrixView values) {
  for (Index t = 0; t < values.rows; ++t) {
    for (Index j = 0; j < values.cols; ++j) {
      if (!(std::abs(values(t, j)) > kLargestOnlineValue)) continue;
      throw InvalidArgument(core::join(
          name, " holds ", values(t, j), values.rows > 1 ? core::join(" at row ", t) : "",
          values.cols > 1 ? core::join(" in series ", j) : "", "; values must lie within ±",
          kLargestOnlineValue, ", and a missing one is NaN"));
    }
  }
}

}  // namespace

void require_options(const OnlineOptions& options) {
  core::require_fraction("confidence_level", options.confidence_level);
  core::require_count("horizon", options.horizon, 1, kMostHorizon);
  core::require_count("period", options.period, 0, kMostPeriod);
}

void require_step(std::string_view name, VectorView values, Index n_series) {
  core::require(std::ssize(values) == n_series, name, " has ", values.size(),
                " values but there are ", n_series,
                " series; give one step at a time, with NaN for a series that has no value");
  require_sizes(name, {values.data(), 1, n_series});
}

void require_history(MatrixView y, MatrixView predictions) {
  core::require_shape("y", y);
  core::require_shape("predictions", predictions);
  core::require_same_rows("predictions", predictions.rows, "y", y.rows);
  core::require(predictions.cols > 0, "predictions has no columns; give one for each series");
  core::require(y.cols == predictions.cols || y.cols == 1, "y has ", y.cols,
                " series but predictions has ", predictions.cols,
                "; give both a row for each step and a column for each series");
  require_sizes("y", y);
  require_sizes("predictions", predictions);
}

}  // namespace leaveout::conformal::online
