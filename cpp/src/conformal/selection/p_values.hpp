// What the kinds of p-value share.
#pragma once

#include "core/checks.hpp"

namespace leaveout::conformal {

inline void require_nulls(Index n_nulls, Index n_scored) {
  core::require(n_scored >= n_nulls && n_scored < Index{1} << 53, "n_scored=", n_scored,
                " must count all scored rows, of which ", n_nulls, " are nulls");
}

inline double p_value(Index nulls_as_high, Index n_scored) {
  return static_cast<double>(1 + nulls_as_high) / static_cast<double>(n_scored + 1);
}

}  // namespace leaveout::conformal
