// Many splits, merged by a vote on each label. The prediction is the median of theirs.
#include "leaveout/conformal/multi_split.hpp"

#include <algorithm>

#include "conformal/serving/split.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "core/table/cells.hpp"

namespace leaveout::conformal::serving {
namespace {

// Ends held at once, over all splits and levels.
constexpr Index kMostEnds = 4'000'000;

Vector row_medians(MatrixView values) {
  Vector medians(values.rows);
  for (Index j = 0; j < values.rows; ++j) medians[j] = core::median(values.row(j));
  return medians;
}

class MultiSplit final : public Method {
 public:
  MultiSplit(const Record& state, Index n_strata, SplitVote vote, const Execution& execution)
      : vote_(vote) {
    const Record::List& objects = state.at("splits").list();
    core::require_count("n_splits", std::ssize(objects), 1, kMostSplits);
    for (const Record& object : objects) {
      const Fit& fit = splits_.emplace_back(state_of(object, "Split"), n_strata, execution).fit();
      core::require(fit.columns().size() == splits_.front().fit().columns().size(),
                    "the splits disagree in their columns");
      // Splits are about equally large, so the first tells early if all will fit.
      core::require_memory(fit.rebuilt_bytes() * std::ssize(objects), "loading these splits",
                           "fit again with fewer of them");
    }
  }

  // Each split knows only the categories of the rows that it was fitted on.
  std::vector<Column> columns() const override {
    std::vector<Column> all = splits_.front().columns();
    for (Index k = 0; k < std::ssize(all); ++k) {
      std::vector<core::Category> known;
      for (const Split& split : splits_) {
        std::ranges::copy(split.fit().columns()[k].categories, std::back_inserter(known));
      }
      all[k].categories = core::ordered_categories(std::move(known));
    }
    return all;
  }

  Vector predict(const Table& table, const Execution& execution) const override {
    Vector medians(count_rows(table));
    for_each_part({table}, execution, [&](Index first, const Query&, MatrixView predictions) {
      std::ranges::copy(row_medians(predictions), medians.begin() + first);
    });
    return medians;
  }

  Matrix intervals(const Query& query, const Execution& execution) const override {
    Query strict = query;
    for (double& level : strict.levels) level = level_per_split(level);
    Matrix merged(count_rows(query.table), 2 * std::ssize(query.levels));
    for_each_part(strict, execution, [&](Index first, const Query& part, MatrixView predictions) {
      merge(part, predictions, merged.view().middle_rows(first, predictions.rows), execution);
    });
    return merged;
  }

 private:
  // Calls visit(first row, part, predictions) for parts of the rows that are small enough to hold
  // the answers of all splits. The predictions have a column for each split.
  void for_each_part(const Query& query, const Execution& execution, const auto& visit) const {
    const Index n_rows = count_rows(query.table);
    const Index n_splits = std::ssize(splits_);
    const Index size = 1 + kMostEnds / (n_splits * (2 * std::ssize(query.levels) + 1));
    // An error should name a bad row by its place among all rows.
    if (n_rows > size) splits_.front().predict(query.table, execution);
    for (Index first = 0; first < n_rows; first += size) {
      const Query part = slice_rows(query, first, std::min(size, n_rows - first));
      Matrix predictions(count_rows(part.table), n_splits);
      for (Index s = 0; s < n_splits; ++s) {
        const Vector own = splits_[s].predict(part.table, execution);
        for (Index j = 0; j < predictions.rows(); ++j) predictions(j, s) = own[j];
      }
      visit(first, part, predictions);
    }
  }

  void merge(const Query& part, MatrixView predictions, View<double> out,
             const Execution& execution) const {
    const Index n_levels = std::ssize(part.levels);
    // For each column of `out`, that end of every row in every split.
    std::vector<Matrix> ends(out.cols, Matrix(out.rows, predictions.cols));
    Vector own(out.rows);
    for (Index s = 0; s < predictions.cols; ++s) {
      for (Index j = 0; j < out.rows; ++j) own[j] = predictions(j, s);
      const Matrix intervals = splits_[s].intervals(part, own, execution);
      for (Index k = 0; k < out.cols; ++k) {
        for (Index j = 0; j < out.rows; ++j) ends[k](j, s) = intervals(j, k);
      }
    }
    const Vector medians = row_medians(predictions);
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
