// The default classifier in files that both C++ and Python open. Errors are as in archive.hpp.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "leaveout/conformal/classifier.hpp"
#include "leaveout/table.hpp"

namespace leaveout::conformal {

// What a Classifier does not know about the data that it was fitted on.
struct ClassifierNames {
  // Those that x was encoded with. Empty means numeric columns without names.
  std::vector<Column> columns = {};
  // The names of class 0, 1 and so on, and of the strata. Empty means that the numbers are the
  // names.
  std::vector<Cell> classes = {};
  std::vector<Cell> strata = {};
};

struct SetQuery {
  std::vector<double> confidence_levels = {0.9};
  // The name of each row's stratum. Give them if and only if the fit had strata.
  std::vector<Cell> strata = {};
  // If false, an empty set gets the predicted class.
  bool allow_empty = false;
  // One for each row. Give them if and only if the fit had them.
  Vector shift_weights = {};
};

// A fitted ConformalClassifier. It never changes, so any number of threads may use it at once.
class LoadedClassifier {
 public:
  // Empty names are filled in. Throws InvalidArgument if they do not suit the classifier.
  LoadedClassifier(Classifier classifier, ClassifierNames names, Guarantee guarantee);

  // What a row must hold. A category that is not listed is accepted, and counts as unseen.
  const std::vector<Column>& columns() const { return names_.columns; }
  // In the order of the columns of every answer.
  const std::vector<Cell>& classes() const { return names_.classes; }
  // Empty if the fit had none.
  const std::vector<Cell>& strata() const { return names_.strata; }
  const Guarantee& guarantee() const { return guarantee_; }
  // It takes encoded rows, and explains full sets by `counts`.
  const Classifier& classifier() const { return classifier_; }

  Matrix predict_proba(const std::vector<Row>& rows, const Execution& execution = {}) const;
  LabelSets predict_set(const std::vector<Row>& rows, const SetQuery& query = {},
                        const Execution& execution = {}) const;
  // It reads only the query's strata and weights.
  Matrix p_values(const std::vector<Row>& rows, const SetQuery& query = {},
                  const Execution& execution = {}) const;

  // The same for a model whose columns are all numeric. NaN is missing.
  Matrix predict_proba(MatrixView x, const Execution& execution = {}) const;
  LabelSets predict_set(MatrixView x, const SetQuery& query = {},
                        const Execution& execution = {}) const;
  Matrix p_values(MatrixView x, const SetQuery& query = {}, const Execution& execution = {}) const;

 private:
  Classifier classifier_;
  ClassifierNames names_;
  Guarantee guarantee_;
};

// Opens a ConformalClassifier whose method is "exact" or "local" and that has no preprocessor. The
// file leaves out the factor of the kernel matrix, so loading takes as long as a fit without
// tuning.
LoadedClassifier load_classifier(const std::filesystem::path& path,
                                 const Execution& execution = {});

// Python opens the file as a ConformalClassifier. If saving fails, a file that was at `path` stays
// as it was.
void save_classifier(const Classifier& classifier, const std::filesystem::path& path,
                     const ClassifierNames& names = {});

}  // namespace leaveout::conformal
