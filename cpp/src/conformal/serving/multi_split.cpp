// Many splits, merged by a vote on each label. The prediction is the median of theirs.
#include "leaveout/conformal/multi_split.hpp"

#include <algorithm>

#include "conformal/serving/split.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal::serving {
namespace {

Vector median_predictions(std::span<const Answers> answers) {
  Vector medians(answers.front().predictions.size());
  Vector row(answers.size());
  for (Index j = 0; j < std::ssize(medians); ++j) {
    std::ranges::transform(answers, row.begin(),
                           [&](const Answers& a) { return a.predictions[j]; });
    medians[j] = core::median(row);
  }
  return medians;
}

class MultiSplit final : public Method {
 public:
  MultiSplit(const Record& state, Index n_strata, SplitVote vote, const Execution& execution)
      : splits_(read_splits(state.at("splits"), kMostSplits, n_strata, execution)), vote_(vote) {}

  std::vector<Column> columns() const override { return columns_of(splits_); }

  Vector predict(const Table& table, const Execution& execution) const override {
    Vector medians(count_rows(table));
    for_each_part({table}, execution, [&](Index first, const Query&, std::span<Answers> answers) {
      std::ranges::copy(median_predictions(answers), medians.begin() + first);
    });
    return medians;
  }

  Matrix intervals(const Query& query, const Execution& execution) const override {
    Query strict = query;
    for (double& level : strict.levels) level = level_per_split(level);
    Matrix merged(count_rows(query.table), 2 * std::ssize(query.levels));
    for_each_part(
        strict, execution, [&](Index first, const Query& part, std::span<Answers> answers) {
          merge(part, answers, merged.view().middle_rows(first, count_rows(part.table)), execution);
        });
    return merged;
  }

 private:
  // Calls visit(first row, part, each split's answers) for parts of the rows that are small enough
  // to hold the answers of all splits.
  void for_each_part(const Query& query, const Execution& execution, const auto& visit) const {
    const Index n_rows = count_rows(query.table);
    const Index n_splits = std::ssize(splits_);
    const Index size = 1 + kMostHeldAnswers / (n_splits * (2 * std::ssize(query.levels) + 3));
    // An error should name a bad row by its place among all rows.
    if (n_rows > size) splits_.front().predict(query.table, execution);
    for (Index first = 0; first < n_rows; first += size) {
      const Query part = slice_rows(query, first, std::min(size, n_rows - first));
      std::vector<Answers> answers;
      answers.reserve(splits_.size());
      for (const Split& split : splits_) answers.push_back(split.ask(part.table, execution));
      visit(first, part, answers);
    }
  }

  void merge(const Query& part, std::span<const Answers> answers, View<double> out,
             const Execution& execution) const {
    const Index n_levels = std::ssize(part.levels);
    // For each column of `out`, that end of every row in every split.
    std::vector<Matrix> ends(out.cols, Matrix(out.rows, std::ssize(answers)));
    for (Index s = 0; s < std::ssize(answers); ++s) {
      const Matrix intervals =
          splits_[s].calibration().predict_interval(answers[s].outputs(), part.for_split());
      for (Index k = 0; k < out.cols; ++k) {
        for (Index j = 0; j < out.rows; ++j) ends[k](j, s) = intervals(j, k);
      }
    }
    const Vector medians = median_predictions(answers);
    for (Index k = 0; k < n_levels; ++k) {
      const Matrix voted = merge_splits(ends[k], ends[n_levels + k], medians, vote_, execution);
      for (Index j = 0; j < out.rows; ++j) {
        out(j, k) = voted(j, 0);
        out(j, n_levels + k) = voted(j, 1);
      }
    }
  }

  std::vector<Split> splits_;
  SplitVote vote_;
};

}  // namespace

std::unique_ptr<Method> read_multi_split(const Record& state, Index n_strata,
                                         const Execution& execution) {
  return std::make_unique<MultiSplit>(state, n_strata, SplitVote::majority, execution);
}

std::unique_ptr<Method> read_exchangeable_split(const Record& state, Index n_strata,
                                                const Execution& execution) {
  return std::make_unique<MultiSplit>(state, n_strata, SplitVote::every_prefix, execution);
}

}  // namespace leaveout::conformal::serving
