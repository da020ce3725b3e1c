// The check on what a caller's refit returns.
#pragma once

#include "core/checks.hpp"

namespace leaveout::conformal {

inline void require_refit(VectorView predictions, Index n_training) {
  core::require(std::ssize(predictions) == n_training + 1, "the refit gave ", predictions.size(),
                " predictions; give one for each of the ", n_training,
                " training rows, and then the test row's");
  core::require_no_nan("the refit's predictions", predictions);
}

}  // namespace leaveout::conformal
