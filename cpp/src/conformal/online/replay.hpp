// Runs streams over past steps.
#pragma once

#include <functional>
#include <span>

#include "conformal/online/stream.hpp"

namespace leaveout::conformal::online {

// Neighbouring columns share a cache line, so a task takes up to this many.
inline constexpr Index kSeriesPerTask = 8;

// Some neighbouring series, from the column `first` on.
struct Columns {
  Index first;
  Index count;
};

void for_columns(const Execution& execution, Index n_series,
                 const std::function<void(Columns columns, const Execution& inner)>& body);

// Row 0 is the step `first_step`, and streams[0] takes the column `first_column`. The ends are
// written to `intervals`, unless that is empty.
void replay(std::span<Stream> streams, Index first_step, Index first_column, MatrixView y,
            MatrixView predictions, View<double> intervals, const Execution& execution);

}  // namespace leaveout::conformal::online
