// Checks stability bounds, which may come from a caller's own model.
#include <algorithm>

#include "core/checks.hpp"
#include "leaveout/conformal/stable.hpp"

namespace leaveout::conformal {
namespace {

void require_factors(std::string_view name, VectorView values, Index size, std::string_view per) {
  core::require(std::ssize(values) == size, "StabilityBound.", name, " has ", values.size(),
                " values; give one for each of the ", size, " ", per);
  for (Index i = 0; i < size; ++i) {
    core::require(values[i] >= 0, "StabilityBound.", name, " holds ", values[i], " at position ", i,
                  "; it must be at least 0, or infinity where there is no bound");
  }
}

}  // namespace

void require_bounds(std::span<const StabilityBound> bounds, Index n_training, Index n_test) {
  core::require_count("the number of test rows", n_test, 0, Index{1} << 36);
  std::vector<bool> seen(n_test);
  for (const StabilityBound& bound : bounds) {
    require_factors("train", bound.train, n_training, "training rows");
    require_factors("test", bound.test, std::ssize(bound.rows), "rows of its block");
    require_factors("own", bound.own, std::ssize(bound.rows), "rows of its block");
    for (const Index row : bound.rows) {
      core::require(row >= 0 && row < n_test && !seen[row], "StabilityBound.rows holds ", row,
                    "; the blocks must name each of the ", n_test, " test rows once, from 0");
      seen[row] = true;
    }
  }
  const Index missing = std::find(seen.begin(), seen.end(), false) - seen.begin();
  core::require(missing == n_test, "no StabilityBound holds test row ", missing,
                "; give it one, with infinity if there is no bound");
}

}  // namespace leaveout::conformal
