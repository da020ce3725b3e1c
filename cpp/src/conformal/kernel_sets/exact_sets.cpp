// Counts the scored rows that reach each trial label's score.
//
// A test row moves most scores very little, so each row's score has a *bracket* that holds it under
// every trial label. A row whose bracket lies above a label's score counts for sure, and one whose
// bracket holds it is *open*. Most labels are in or out whatever the open rows do. Only for the
// others, and for p-values, are the open rows scored again. With weights, a row counts as its
// copies.
#include "conformal/kernel_sets/exact_sets.hpp"

#include <algorithm>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

class Ranking {
 public:
  Ranking(const ExactModel& model, const RankGroups& groups, const ExactModel::Update& update)
      : model_(model),
        groups_(groups),
        update_(update),
        levels_(odds_scores(update.prediction, model.rows().kernel.sharpness)),
        counts_(levels_.size()) {
    for (double& level : levels_) level -= update.tolerance;
    for (const double value : update.prediction) {
      furthest_ = std::max({furthest_, std::abs(value), std::abs(1 - value)});
    }
  }

  // is_settled(label, least, most) says whether every count in that range gives the same answer.
  // Such a label's count is then only the least.
  template <class IsSettled>
  const std::vector<Index>& count(Index stratum, const IsSettled& is_settled) {
    std::vector<Index> labels(levels_.size());
    std::iota(labels.begin(), labels.end(), 0);
    const Index first = groups_.first_group(stratum);
    if (groups_.offset_of(labels.back()) == 0) {
      std::ranges::sort(labels, {}, [&](Index label) { return levels_[label]; });
      count_in_group(groups_.members(first), labels, is_settled);
    } else {
      for (const Index& label : labels) {
        count_in_group(groups_.members(first + label), {&label, 1}, is_settled);
      }
    }
    return counts_;
  }

 private:
  // A row counts for the labels before `begin`, and is open for those from there to `end`.
  struct OpenRow {
    Index row;
    Index begin;
    Index end;
  };

  // The labels are in the order of their scores.
  template <class IsSettled>
  void count_in_group(std::span<const Index> rows, std::span<const Index> labels,
                      const IsSettled& is_settled) {
    const Index size = std::ssize(labels);
    Vector levels;
    for (const Index label : labels) levels.push_back(levels_[label]);
    // How many rows surely reach exactly so many labels, and how many may.
    std::vector<Index> sure(size + 1);
    std::vector<Index> possible(size + 1);
    std::vector<OpenRow> open;
    for (const Index row : rows) {
      const double score = model_.base_score(row);
      const double reach = model_.reach(row, update_, furthest_);
      const Index begin = std::ranges::upper_bound(levels, score - reach) - levels.begin();
      Index end = begin;
      while (end < size && levels[end] <= score + reach) ++end;
      sure[begin] += groups_.copies(row);
      possible[end] += groups_.copies(row);
      if (begin < end) open.push_back({row, begin, end});
    }
    std::vector<char> is_wanted(size);
    for (Index k = size - 1, least = 0, most = 0; k >= 0; --k) {
      counts_[labels[k]] = least += sure[k + 1];
      most += possible[k + 1];
      is_wanted[k] = static_cast<char>(!is_settled(labels[k], least, most));
    }
    count_open_rows(open, labels, is_wanted);
  }

  void count_open_rows(std::span<const OpenRow> open, std::span<const Index> labels,
                       std::span<const char> is_wanted) {
    for (const OpenRow& found : open) {
      bool is_scored = false;
      for (Index k = found.begin; k < found.end; ++k) {
        if (is_wanted[k] == 0) continue;
        if (!std::exchange(is_scored, true)) {
          model_.scores_after(found.row, update_, scores_, scratch_);
        }
        counts_[labels[k]] +=
            scores_[labels[k]] >= levels_[labels[k]] ? groups_.copies(found.row) : 0;
      }
    }
  }

  const ExactModel& model_;
  const RankGroups& groups_;
  const ExactModel::Update& update_;
  // For each label, the lowest score that ties with the test row's.
  Vector levels_;
  std::vector<Index> counts_;
  double furthest_ = 0;
  Vector scores_ = Vector(levels_.size());
  Vector scratch_ = Vector(2 * levels_.size());
};

}  // namespace

LabelSets exact_sets(const ExactModel& model, const RankGroups& groups, MatrixView x,
                     const SetRequest& request, const Execution& execution) {
  LabelSets sets = empty_sets(request, x.rows, model.rows().n_classes);
  groups.require_test_rows({request.test_strata, request.test_weights}, x.rows);
  const auto fill = [&](Index row, const ExactModel::Update& update) {
    const Index stratum = stratum_at(request.test_strata, row);
    // For each group of the stratum, at each level.
    std::vector<std::vector<Index>> needed(groups.offset_of(sets.classes() - 1) + 1);
    for (Index label = 0; label < std::ssize(needed); ++label) {
      const WholeWeights& pool = groups.pool(groups.group_of(stratum, label));
      for (const double level : request.confidence_levels) {
        needed[label].push_back(least_reaching(pool, level, weight_at(request.test_weights, row)));
      }
    }
    const auto is_settled = [&](Index label, Index least, Index most) {
      return std::ranges::none_of(needed[groups.offset_of(label)],
                                  [&](Index count) { return least < count && count <= most; });
    };
    Ranking ranking(model, groups, update);
    const std::vector<Index>& counts = ranking.count(stratum, is_settled);
    for (Index label = 0; label < sets.classes(); ++label) {
      for (Index level = 0; level < sets.levels(); ++level) {
        sets(row, label, level) = counts[label] >= needed[groups.offset_of(label)][level] ? 1 : 0;
      }
    }
    if (request.allow_empty) return;
    fill_empty_sets(sets, row,
                    std::ranges::max_element(update.prediction) - update.prediction.begin());
  };
  model.for_each_update(x, fill, execution);
  return sets;
}

Matrix exact_p_values(const ExactModel& model, const RankGroups& groups, MatrixView x,
                      const TestRows& rows, const Execution& execution) {
  groups.require_test_rows(rows, x.rows);
  Matrix p_values = Matrix::uninitialized(x.rows, model.rows().n_classes);
  const auto fill = [&](Index row, const ExactModel::Update& update) {
    const Index stratum = stratum_at(rows.strata, row);
    Ranking ranking(model, groups, update);
    const std::vector<Index>& counts =
        ranking.count(stratum, [](Index, Index, Index) { return false; });
    for (Index label = 0; label < p_values.cols(); ++label) {
      p_values(row, label) = groups.pool(groups.group_of(stratum, label))
                                 .p_value(counts[label], weight_at(rows.weights, row));
    }
  };
  model.for_each_update(x, fill, execution);
  return p_values;
}

}  // namespace leaveout::conformal
