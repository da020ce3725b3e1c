// Regressors in files that both C++ and Python open. Python has leaveout.save and leaveout.load.
//
// A file that is damaged, comes from a later release or holds something else throws
// InvalidArgument. A failure of the file system throws std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "leaveout/conformal/regressor.hpp"
#include "leaveout/table.hpp"

namespace leaveout::conformal {

struct IntervalQuery {
  std::vector<double> confidence_levels = {0.9};
  // The name of each row's stratum. Give them if and only if the fit had strata.
  std::vector<Cell> strata = {};
  Side side = Side::both;
  // One for each row. Give them if and only if the fit had them. A fit with groups takes none.
  Vector shift_weights = {};
};

// A fitted ConformalRegressor. It never changes, so any number of threads may use it at once.
// Copies share one model.
class LoadedRegressor {
 public:
  // What a row must hold. Columns that had no names are called "0", "1" and so on. A category
  // that is not listed is accepted, and counts as unseen.
  const std::vector<Column>& columns() const;
  // The names of the strata seen at fit. Empty if there were none.
  const std::vector<Cell>& strata() const;
  // As `method_` in Python, such as "exact" or "split".
  const std::string& method() const;
  const Guarantee& guarantee() const;

  Vector predict(const std::vector<Row>& rows, const Execution& execution = {}) const;

  // For each row its lower ends, one for each level, and then its upper ends. An interval is
  // (−∞, ∞) if its stratum was not seen or has too few scores, or if its bound is infinite.
  // Ends and predictions are clipped to the model's label_range.
  Matrix predict_interval(const std::vector<Row>& rows, const IntervalQuery& query = {},
                          const Execution& execution = {}) const;

  // For the methods "split" and "local", and for "exact" around ridge, if the fit had no groups or
  // shift_weights. It keeps the model alive.
  Distribution predict_distribution(const std::vector<Row>& rows,
                                    const std::vector<Cell>& strata = {},
                                    const Execution& execution = {}) const;

  // The same for a model whose columns are all numeric. NaN is missing.
  Vector predict(MatrixView x, const Execution& execution = {}) const;
  Matrix predict_interval(MatrixView x, const IntervalQuery& query = {},
                          const Execution& execution = {}) const;
  Distribution predict_distribution(MatrixView x, const std::vector<Cell>& strata = {},
                                    const Execution& execution = {}) const;

  // Only the engine knows what this holds. Call load_regressor.
  struct Contents;
  explicit LoadedRegressor(std::shared_ptr<const Contents> contents);

 private:
  const Contents& contents() const;

  std::shared_ptr<const Contents> contents_;
};

// Opens a ConformalRegressor of any method around StableRidge, StableHuber, StableSGD or StableMLP.
// One that needs Python, for its model or its preprocessor, is refused by name. The file leaves out
// the factor of a kernel matrix, so loading takes about as long as one fit without tuning.
LoadedRegressor load_regressor(const std::filesystem::path& path, const Execution& execution = {});

// What a Regressor does not know about the data that it was fitted on.
struct RegressorNames {
  // Those that x was encoded with. Empty means numeric columns without names.
  std::vector<Column> columns = {};
  // The name of stratum 0, 1 and so on. Empty means that the numbers are the names.
  std::vector<Cell> strata = {};
};

// Python opens the file as a ConformalRegressor with the same method. If saving fails, a file
// that was at `path` stays as it was.
void save_regressor(const Regressor& regressor, const std::filesystem::path& path,
                    const RegressorNames& names = {});

}  // namespace leaveout::conformal
