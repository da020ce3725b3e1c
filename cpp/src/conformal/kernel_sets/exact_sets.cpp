// Counts the scored rows that reach each trial label's score.
//
// A test row moves most scores very little, so each row's score has a *bracket* that holds it under
// every trial label. A row whose bracket lies above a label's score counts for sure, and one whose
// bracket holds it is *open*. Most labels are in or out whatever the open rows do. Only for the
// others, and for p-values, are the open rows scored again.
#include "conformal/kernel_sets/exact_sets.hpp"

#include <algorithm>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

class Ranking {
 public:
  Ranking(const ExactModel& model, const ExactModel::Update& update)
      : model_(model),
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
  const std::vector<Index>& count(const RankGroups& groups, Index stratum,
                                  const IsSettled& is_settled) {
    std::vector<Index> labels(levels_.size());
    std::iota(labels.begin(), labels.end(), 0);
    const Index first = groups.first_group(stratum);
    if (groups.offset_of(labels.back()) == 0) {
      std::ranges::sort(labels, {}, [&](Index label) { return levels_[label]; });
      count_in_group(groups.members(first), labels, is_settled);
    } else {
      for (const Index& label : labels) {
        count_in_group(groups.members(first + label), {&label, 1}, is_settled);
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
      ++sure[begin];
      ++possible[end];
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
        counts_[labels[k]] += scores_[labels[k]] >= levels_[labels[k]] ? 1 : 0;
      }
    }
  }

  const ExactModel& model_;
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
  std::vector<std::vector<Index>> needed(groups.size());
  for (Index group = 0; group < groups.size(); ++group) {
    for (const double level : request.confidence_levels) {
      needed[group].push_back(groups.least_to_keep(group, level));
    }
  }
  const auto fill = [&](Index row, const ExactModel::Update& update) {
    const Index stratum = stratum_at(request.test_strata, row);
    const Index first = groups.first_group(stratum);
    const auto is_settled = [&](Index label, Index least, Index most) {
      return std::ranges::none_of(needed[first + groups.offset_of(label)],
                                  [&](Index count) { return least < count && count <= most; });
    };
    Ranking ranking(model, update);
    const std::vector<Index>& counts = ranking.count(groups, stratum, is_settled);
    for (Index label = 0; label < sets.classes(); ++label) {
      for (Index level = 0; level < sets.levels(); ++level) {
        sets(row, label, level) =
            counts[label] >= needed[first + groups.offset_of(label)][level] ? 1 : 0;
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
                      Strata strata, const Execution& execution) {
  require_strata("strata", strata, x.rows);
  Matrix p_values = Matrix::uninitialized(x.rows, model.rows().n_classes);
  const auto fill = [&](Index row, const ExactModel::Update& update) {
    const Index stratum = stratum_at(strata, row);
    Ranking ranking(model, update);
    const std::vector<Index>& counts =
        ranking.count(groups, stratum, [](Index, Index, Index) { return false; });
    for (Index label = 0; label < p_values.cols(); ++label) {
      p_values(row, label) = groups.p_value(groups.group_of(stratum, label), counts[label]);
    }
  };
  model.for_each_update(x, fill, execution);
  return p_values;
}

}  // namespace leaveout::conformal
