// Intervals around any forecasts of a time series, corrected by their own misses.
//
// The interval of step t uses the outcomes up to step t − h, where h is the horizon. A step is
// counted if it has a forecast, an outcome and a finite interval. With α = 1 − c and N counted
// steps, every sequence of forecasts and outcomes has
//
//     |coverage − c| ≤ (K + h + |S₀| + max(E, α·I)) / N,    K = √(h·min(N₀ + N + 900, 40000)).
//
// E counts outcomes that escaped the widest interval, which reaches twice the largest error so far.
// I counts covered steps that no narrower interval would have missed, or that repeat the step
// before. After a warm start, N₀ is its counted steps and S₀ its misses beyond their share.
// The bound is an average over time. It promises nothing for one step, or of the width.
//
// NaN is a missing value. A missing forecast gets (NaN, NaN), and a step that lacks either value
// teaches nothing. Intervals are (−∞, ∞) until they may use ten errors, and finite from then on.
// Series never affect each other. A step takes O(1) time.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/guarantee.hpp"

namespace leaveout::conformal {

inline constexpr Index kMostHorizon = 10'000;
inline constexpr Index kMostPeriod = 1'000'000;
// Forecasts and outcomes of a larger size are refused.
inline constexpr double kLargestOnlineValue = 1e150;

// How one series has done since its warm start.
struct OnlineCoverage {
  // N, I and E.
  Index n_counted = 0;
  Index n_idle = 0;
  Index n_escaped = 0;
  // NaN until a step is counted.
  double coverage = 0;
  // The bound above, or 1 if that is smaller.
  double coverage_bound = 1;
};

struct BacktestOptions {
  double confidence_level = 0.9;
  // One for all columns of predictions, or one for each.
  std::vector<Index> horizons = {1};
  // The steps in a season, such as 24 for hours. 0 means no seasons.
  Index period = 0;
  // So many first steps are learned from, but not counted.
  Index warm_start_steps = 0;
};

struct OnlineIntervals {
  // A row for each step: the lower and upper end of the first series, then of the second, and so
  // on.
  Matrix intervals;
  std::vector<OnlineCoverage> series;
  Guarantee guarantee;
};

// The intervals that an OnlineConformal would have given. Rows are steps and columns are series:
// predictions(t, j) is the forecast of y(t, j). A single column of y serves all columns.
OnlineIntervals online_intervals(MatrixView y, MatrixView predictions,
                                 const BacktestOptions& options = {},
                                 const Execution& execution = {});

struct OnlineOptions {
  double confidence_level = 0.9;
  Index horizon = 1;
  // The steps in a season. 0 means no seasons.
  Index period = 0;
};

// Series that advance together, a step at a time. The k-th update gives the outcomes of the k-th
// forecasts, and at most `horizon` forecasts may await theirs. How the two calls interleave changes
// no interval. A call that throws changes nothing. Only one thread may use an object at a time.
class OnlineConformal {
 public:
  struct State;

  explicit OnlineConformal(const OnlineOptions& options = {}, Index n_series = 1);
  explicit OnlineConformal(State state);
  OnlineConformal(const OnlineConformal& other);
  OnlineConformal(OnlineConformal&& other) noexcept;
  OnlineConformal& operator=(OnlineConformal other) noexcept;
  ~OnlineConformal();

  // Takes the next step's forecast of each series, and gives a row of (lower, upper) for each. It
  // is short, so it uses only the `threads` of the execution.
  Matrix predict_interval(VectorView predictions, const Execution& execution = {});
  void update(VectorView y);
  // Replays past steps, given as for online_intervals, and starts the count of coverage anew. No
  // forecast may be pending.
  void warm_start(MatrixView y, MatrixView predictions, const Execution& execution = {});

  const OnlineOptions& options() const;
  Index n_series() const;
  // The forecasts given so far, and those among them that await their outcomes.
  Index n_steps() const;
  Index n_pending() const;
  std::vector<OnlineCoverage> coverage() const;
  Guarantee guarantee() const;
  const State& state() const;

 private:
  std::unique_ptr<State> state_;
};

// The file holds the pending forecasts too, and Python opens it as an OnlineConformal. Errors are
// as in archive.hpp.
void save_online(const OnlineConformal& live, const std::filesystem::path& path);
OnlineConformal load_online(const std::filesystem::path& path);

}  // namespace leaveout::conformal
