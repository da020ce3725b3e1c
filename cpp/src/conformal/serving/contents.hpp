// Regressors and their records, apart from the files that hold them.
#pragma once

#include "conformal/serving/method.hpp"
#include "leaveout/conformal/archive.hpp"
#include "leaveout/conformal/weights.hpp"

namespace leaveout::conformal {

struct LoadedRegressor::Contents {
  std::vector<Column> columns;
  std::vector<Cell> strata;
  std::string method_name;
  Guarantee guarantee;
  LabelRange label_range;
  Weighting weighting = Weighting::none;
  std::unique_ptr<const serving::Method> method;
};

namespace serving {

LoadedRegressor open_regressor(const Record& record, const Execution& execution);
Record make_regressor(const Regressor& regressor, const RegressorNames& names);

}  // namespace serving
}  // namespace leaveout::conformal
