// The default model for many rows, whose time and memory grow linearly with them.
//
// It predicts the mapped y in two steps. A *trend*, which is kernel ridge through a few hundred
// landmarks, takes what is smooth. A Gaussian process on the nearest 95 rows then predicts what the
// trend leaves. From the same rows come two scales, σ₊ and σ₋, of how far a label may lie above and
// below the prediction μ. A row's score is (y − μ)/σ₊ or (y − μ)/σ₋, whichever side y is on.
//
// This is a split method: the rows that the model is fitted on give no scores. The model reads
// every other row on its own, and to the same last bit in any batch, so the scores of held-out rows
// are exchangeable with a test row's. Regressor in regressor.hpp puts the steps together.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "leaveout/conformal/distribution.hpp"
#include "leaveout/conformal/score_calibration.hpp"
#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

// Above this many training rows, the default model is the local one.
inline constexpr Index kMostRowsForExactDefault = 2500;

struct LocalOptions {
  // The kernel, alpha and length scale must be left to the tuning.
  TuningOptions tuning;
  // Whether widths follow the noise in full. Otherwise they follow it as far as makes them
  // narrowest on average, which leaves noisy rows covered somewhat less often than quiet ones.
  bool adaptive = false;
  std::uint64_t seed = 0;
};

// It never changes, so several threads may use it at once, and copies share their memory.
class LocalModel {
 public:
  // The options of the trend. They hold the scaling and the map of y.
  RidgeOptions trend_options() const;

  Vector predict(MatrixView x, const Execution& execution = {}) const;
  // Signed, for Calibration in score_calibration.hpp.
  Vector scores(MatrixView x, VectorView y, const Execution& execution = {}) const;
  // The labels whose score is at most the threshold in size. `thresholds` has a row for each row of
  // x and a column for each level. The ends move outward enough that rounding loses no tied label.
  Matrix intervals(MatrixView x, MatrixView thresholds, const Execution& execution = {}) const;
  // From the calibration of its scores, which may have weights. Of the request's rows, it reads the
  // test strata and the test weights.
  Matrix predict_interval(MatrixView x, const Calibration& scores,
                          const IntervalRequest& request = {},
                          const Execution& execution = {}) const;
  // From the same, without weights.
  Distribution predict_distribution(MatrixView x, const Calibration& scores, Strata strata = {},
                                    const Execution& execution = {}) const;

  // Only the engine knows what this holds. Call fit_local.
  struct State;
  explicit LocalModel(std::shared_ptr<const State> state);
  const State& state() const;

 private:
  std::shared_ptr<const State> state_;
};

// x may hold NaN, which is imputed.
LocalModel fit_local(MatrixView x, VectorView y, const LocalOptions& options = {},
                     const Execution& execution = {});

// Returns each row's stratum, or kUnscored for the rows to fit on. Of n rows a fifth give scores,
// but at most 2,000 or a fiftieth, whichever is more. Each stratum gives that share of its rows,
// but at least 100 or two thirds of them, whichever is less, and at least 19 if it has them.
std::vector<Index> draw_local_split(Index n_rows, Strata strata = {}, std::uint64_t seed = 0);

// Whether there are over kMostRowsForExactDefault rows, and that split leaves two thirds to fit on.
bool prefers_local(Index n_rows, Strata strata = {});

}  // namespace leaveout::conformal
