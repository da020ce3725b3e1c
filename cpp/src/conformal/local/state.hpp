// What a LocalModel holds. process.hpp defines the words that this folder uses.
#pragma once

#include "conformal/local/narrowing.hpp"
#include "conformal/local/process.hpp"
#include "leaveout/conformal/local.hpp"

namespace leaveout::conformal {

inline bool suits_local_model(const TuningOptions& options) {
  return !options.kernel && !options.alpha && !options.length_scale && options.fit_intercept;
}

struct LocalModel::State {
  // For each column as given, its place among the narrow ones of tuning/pilot.hpp. A category that
  // no fitted row has thus looks the same in a scored row and in a test row.
  std::vector<Index> places;
  Scaling scaling;
  LabelUnits units;
  // A predictor of labels from scaled rows.
  RidgeFit trend;
  Process process;
  // The share of the process's prediction that is added to the trend.
  double trust = 0;
  // Its inputs are a reading's clues and then the point.
  Spread spread;
  Narrowing narrowing;
  bool adaptive = false;
};

}  // namespace leaveout::conformal
