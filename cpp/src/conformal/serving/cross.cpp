// CV+. The prediction is the mean of the folds' models.
#include "leaveout/conformal/cross.hpp"

#include <algorithm>

#include "conformal/serving/split.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal::serving {
namespace {

class Cross final : public Method {
 public:
  Cross(const Record& state, Index n_strata, const Execution& execution)
      : folds_(read_splits(state.at("splits"), kMostFolds, n_strata, execution)) {
    for (const Split& fold : folds_) calibrations_.push_back(fold.calibration());
  }

  std::vector<Column> columns() const override { return columns_of(folds_); }

  Vector predict(const Table& table, const Execution& execution) const override {
    Vector means(count_rows(table));
    for (const Split& fold : folds_) {
      const Vector own = fold.predict(table, execution);
      for (Index j = 0; j < std::ssize(means); ++j) means[j] += own[j] / std::ssize(folds_);
    }
    return means;
  }

  Matrix intervals(const Query& query, const Execution& execution) const override {
    const Index n_rows = count_rows(query.table);
    const Index size = 1 + kMostHeldAnswers / (3 * std::ssize(folds_));
    // An error should name a bad row by its place among all rows.
    if (n_rows > size) folds_.front().predict(query.table, execution);
    Matrix ends(n_rows, 2 * std::ssize(query.levels));
    for (Index first = 0; first < n_rows; first += size) {
      const Query part = slice_rows(query, first, std::min(size, n_rows - first));
      std::vector<Answers> answers;
      answers.reserve(folds_.size());
      for (const Split& fold : folds_) answers.push_back(fold.ask(part.table, execution));
      std::vector<ModelOutputs> outputs(answers.size());
      std::ranges::transform(answers, outputs.begin(), &Answers::outputs);
      const Matrix some = cross_intervals(calibrations_, outputs, part.for_split(), execution);
      std::copy_n(some.data(), some.rows() * some.cols(), ends.row(first).data());
    }
    return ends;
  }

 private:
  std::vector<Split> folds_;
  std::vector<SplitCalibration> calibrations_;
};

}  // namespace

std::unique_ptr<Method> read_cross(const Record& state, Index n_strata,
                                   const Execution& execution) {
  return std::make_unique<Cross>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
