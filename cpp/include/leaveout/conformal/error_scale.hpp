// A noise scale σ for the scores of scores.hpp, learned from a model's own errors.
//
// σ follows the size that nine in ten errors stay below. Its logarithm is a sum of gentle curves in
// the prediction, in the distance between two quantiles, and in each column of x if there is an x.
// It is flat beyond the values that were seen, and stays below the largest errors, so no row can
// drive it far.
#pragma once

#include <cstdint>
#include <memory>

#include "leaveout/conformal/scores.hpp"

namespace leaveout::conformal {

// With fewer rows than this to learn from, σ is 1 everywhere.
inline constexpr Index kLeastErrorRows = 20;

// For the members of ModelOutputs that have the same names.
struct ErrorScales {
  Vector noise_scales;
  Vector noise_doubts;
};

// It never changes, so several threads may use it at once, and copies share their memory.
class ErrorScale {
 public:
  // x has the columns that were fitted on, if any.
  ErrorScales predict(const ModelOutputs& outputs, MatrixView x = {}) const;

  // Only the engine knows what this holds. Call fit_error_scale.
  struct State;
  explicit ErrorScale(std::shared_ptr<const State> state);
  const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

// The model must not have seen these rows, and they must give no score. x may hold NaN and
// infinity.
ErrorScale fit_error_scale(ConformityScore score, const ModelOutputs& outputs, VectorView y,
                           MatrixView x = {});

// Returns each row's stratum, or kUnscored for the rows to learn σ from. Those are a third of each
// stratum, as long as 19 rows remain in it, and about 3,000 at most.
std::vector<Index> draw_error_rows(Index n_rows, Strata strata = {}, std::uint64_t seed = 0);

}  // namespace leaveout::conformal
