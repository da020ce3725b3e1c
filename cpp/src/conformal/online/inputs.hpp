// The checks that backtests and live series share.
#pragma once

#include <string_view>

#include "leaveout/conformal/online.hpp"

namespace leaveout::conformal::online {

void require_options(const OnlineOptions& options);
// One value for each series, which may be missing.
void require_step(std::string_view name, VectorView values, Index n_series);
// Steps by series. y may have a single column.
void require_history(MatrixView y, MatrixView predictions);

}  // namespace leaveout::conformal::online
