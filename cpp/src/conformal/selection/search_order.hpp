// Searches in a list that is larger than the cache are quicker if neighbours search the same part.
#pragma once

#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// Whether that is worth the ordering, for so many searches among so many nulls.
inline bool ordering_pays(Index n_searches, Index n_nulls) {
  return n_searches >= 8192 && n_nulls >= 16'384;
}

// The positions of the values, in nearly ascending order. NaN goes anywhere.
std::vector<Index> nearly_ascending(VectorView values, const Execution& execution);

}  // namespace leaveout::conformal
