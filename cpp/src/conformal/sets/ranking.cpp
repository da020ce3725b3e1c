// Ranks the labels of test rows among the scored rows of one or more folds.
//
// With several folds, each counts its rows that reach a label's score, and the counts add up. With
// one, enough rows reach a score if and only if it is at most the k-th smallest, the *threshold*.
// With weights there is one fold, whose rows' copies are counted; see whole_weights.hpp.
#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "conformal/sets/label_scores.hpp"
#include "conformal/sets/state.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/cross.hpp"

namespace leaveout::conformal {
namespace {

using SetFolds = std::span<const SetCalibration>;
using FoldOutputs = std::span<const ClassOutputs>;

// Returns the number of test rows.
Index require_fold_outputs(SetFolds folds, FoldOutputs outputs) {
  options_of_folds(folds);
  core::require(outputs.size() == folds.size(), "there are outputs of ", outputs.size(),
                " models for ", folds.size(), " folds; give those of each fold's model");
  for (Index v = 0; v < std::ssize(folds); ++v) {
    require_class_outputs(folds[v].state().given.options, outputs[v]);
    core::require_same_rows("a fold's probabilities", outputs[v].probabilities.rows, "the first's",
                            outputs[0].probabilities.rows);
  }
  return outputs[0].probabilities.rows;
}

void write_mean_probabilities(SetFolds folds, FoldOutputs outputs, Index row,
                              std::span<double> means) {
  std::ranges::fill(means, 0);
  for (Index v = 0; v < std::ssize(folds); ++v) {
    const std::vector<Index>& classes = folds[v].state().given.options.model_classes;
    for (Index k = 0; k < std::ssize(classes); ++k) {
      means[classes[k]] += outputs[v].probabilities(row, k);
    }
  }
  for (double& mean : means) mean /= static_cast<double>(folds.size());
}

// For each class: the scored rows that it is ranked among, and those that reach its score.
class RankTally {
 public:
  void count(SetFolds folds, FoldOutputs outputs, Index row, const TestRows& rows) {
    const Index stratum = stratum_at(rows.strata, row);
    weight_ = weight_at(rows.weights, row);
    const Index n_classes = folds[0].state().given.options.n_classes;
    pools_.assign(n_classes, WholeWeights());
    n_reaching_.assign(n_classes, 0);
    for (Index v = 0; v < std::ssize(folds); ++v) {
      const SetCalibration::State& fold = folds[v].state();
      const VectorView scores = scorer_.score(fold.given.options, outputs[v], row, kInfinity);
      const Index first = fold.groups.first_group(stratum);
      for (Index label = 0; label < n_classes; ++label) {
        const Index group = first + fold.groups.offset_of(label);
        pools_[label].join(fold.groups.pool(group));
        n_reaching_[label] += fold.copies_reaching(group, scores[label]);
      }
    }
  }

  double p_value(Index label) const { return pools_[label].p_value(n_reaching_[label], weight_); }
  bool keeps(Index label, double confidence_level) const {
    return n_reaching_[label] >= least_reaching(pools_[label], confidence_level, weight_);
  }

 private:
  TrialScorer scorer_;
  double weight_ = 1;
  std::vector<WholeWeights> pools_;
  std::vector<Index> n_reaching_;
};

void keep_by_counts(SetFolds folds, FoldOutputs outputs, const SetRequest& request, Index begin,
                    Index end, LabelSets& sets) {
  RankTally tally;
  for (Index j = begin; j < end; ++j) {
    tally.count(folds, outputs, j, {request.test_strata, request.test_weights});
    for (Index label = 0; label < sets.classes(); ++label) {
      for (Index level = 0; level < sets.levels(); ++level) {
        sets(j, label, level) = tally.keeps(label, request.confidence_levels[level]) ? 1 : 0;
      }
    }
  }
}

// Those of one stratum, in the layout of a row of LabelSets.
struct SetThresholds {
  Vector by_class_and_level;
  double largest_finite = -kInfinity;
};

SetThresholds thresholds_of(const SetCalibration::State& split, Index stratum, VectorView levels) {
  SetThresholds thresholds;
  for (Index label = 0; label < split.given.options.n_classes; ++label) {
    const Index group = split.groups.group_of(stratum, label);
    const Vector& scores = split.sorted[group];
    for (const double level : levels) {
      const Index least = least_reaching(split.groups.pool(group), level, 1);
      const double threshold = least == 0 ? kInfinity : scores[std::ssize(scores) - least];
      thresholds.by_class_and_level.push_back(threshold);
      if (threshold < kInfinity) {
        thresholds.largest_finite = std::max(thresholds.largest_finite, threshold);
      }
    }
  }
  return thresholds;
}

void keep_by_thresholds(const SetCalibration::State& split, const ClassOutputs& outputs,
                        const SetRequest& request, Index begin, Index end, LabelSets& sets) {
  TrialScorer scorer;
  std::map<Index, SetThresholds> by_stratum;
  const Index n_classes = sets.classes();
  const Index n_levels = sets.levels();
  for (Index j = begin; j < end; ++j) {
    const Index stratum = stratum_at(request.test_strata, j);
    SetThresholds& own = by_stratum[stratum];
    if (own.by_class_and_level.empty()) {
      own = thresholds_of(split, stratum, request.confidence_levels);
    }
    const VectorView scores = scorer.score(split.given.options, outputs, j, own.largest_finite);
    const double* thresholds = own.by_class_and_level.data();
    std::uint8_t* flags = &sets(j, 0);
    for (Index level = 0; level < n_levels; ++level) {
      for (Index label = 0; label < n_classes; ++label) {
        const Index cell = label * n_levels + level;
        flags[cell] = scores[label] <= thresholds[cell] ? 1 : 0;
      }
    }
  }
}

void fill_with_likeliest(SetFolds folds, FoldOutputs outputs, Index begin, Index end,
                         LabelSets& sets) {
  Vector means(sets.classes());
  for (Index j = begin; j < end; ++j) {
    if (!has_empty_set(sets, j)) continue;
    write_mean_probabilities(folds, outputs, j, means);
    fill_empty_sets(sets, j, std::ranges::max_element(means) - means.begin());
  }
}

Matrix rows_by_classes(Index n_rows, Index n_classes) {
  core::require_memory(8.0 * n_rows * n_classes, "a number for each row and class",
                       "use fewer rows");
  return Matrix::uninitialized(n_rows, n_classes);
}

}  // namespace

const SetOptions& options_of_folds(SetFolds folds) {
  core::require_count("the number of folds", std::ssize(folds), 1, kMostFolds);
  const SetOptions& first = folds[0].state().given.options;
  for (const SetCalibration& fold : folds) {
    const SetOptions& own = fold.state().given.options;
    core::require(own.n_classes == first.n_classes && own.score == first.score &&
                      own.class_conditional == first.class_conditional &&
                      own.raps_penalty == first.raps_penalty &&
                      own.raps_free_ranks == first.raps_free_ranks,
                  "the folds have different options; only model_classes may differ");
    core::require(folds.size() == 1 || !fold.state().groups.has_weights(),
                  "cross-conformal sets take no weights; use one split");
  }
  return first;
}

LabelSets cross_sets(SetFolds folds, FoldOutputs outputs, const SetRequest& request,
                     const Execution& execution) {
  const Index n_rows = require_fold_outputs(folds, outputs);
  LabelSets sets = empty_sets(request, n_rows, options_of_folds(folds).n_classes);
  folds[0].state().groups.require_test_rows({request.test_strata, request.test_weights}, n_rows);
  const auto decide = [&](Index begin, Index end, int /*worker*/) {
    if (folds.size() == 1 && request.test_weights.empty()) {
      keep_by_thresholds(folds[0].state(), outputs[0], request, begin, end, sets);
    } else {
      keep_by_counts(folds, outputs, request, begin, end, sets);
    }
    if (!request.allow_empty) fill_with_likeliest(folds, outputs, begin, end, sets);
  };
  const Index cells = sets.classes() * (std::ssize(folds) + sets.levels() - 1);
  core::parallel_blocks(execution, n_rows, rows_per_set_task(cells), decide);
  return sets;
}

Matrix cross_p_values(SetFolds folds, FoldOutputs outputs, const TestRows& rows,
                      const Execution& execution) {
  const Index n_rows = require_fold_outputs(folds, outputs);
  folds[0].state().groups.require_test_rows(rows, n_rows);
  Matrix p_values = rows_by_classes(n_rows, options_of_folds(folds).n_classes);
  const auto rank = [&](Index begin, Index end, int /*worker*/) {
    RankTally tally;
    for (Index j = begin; j < end; ++j) {
      tally.count(folds, outputs, j, rows);
      for (Index label = 0; label < p_values.cols(); ++label) {
        p_values(j, label) = tally.p_value(label);
      }
    }
  };
  const Index cells = p_values.cols() * std::ssize(folds);
  core::parallel_blocks(execution, n_rows, rows_per_set_task(cells), rank);
  return p_values;
}

Matrix mean_probabilities(SetFolds folds, FoldOutputs outputs) {
  const Index n_rows = require_fold_outputs(folds, outputs);
  Matrix means = rows_by_classes(n_rows, options_of_folds(folds).n_classes);
  for (Index j = 0; j < n_rows; ++j) {
    for (const ClassOutputs& own : outputs) require_probabilities(own, j);
    write_mean_probabilities(folds, outputs, j, means.row(j));
  }
  return means;
}

SetCounts cross_counts(SetFolds folds, double confidence_level, Index stratum, double test_weight) {
  require_stratum(stratum);
  const SetOptions& options = options_of_folds(folds);
  std::vector<GroupSize> sizes(options.class_conditional ? options.n_classes : 1);
  for (const SetCalibration& fold : folds) {
    const SetCalibration::State& state = fold.state();
    const Index first = state.groups.first_group(stratum);
    for (Index k = 0; k < std::ssize(sizes); ++k) {
      sizes[k].n_scores += std::ssize(state.sorted[first + k]);
      sizes[k].n_infinite += state.n_reaching(first + k, kInfinity);
      sizes[k].pool.join(state.groups.pool(first + k));
      sizes[k].infinite_copies += state.copies_reaching(first + k, kInfinity);
    }
  }
  return counts_of_groups(sizes, options.n_classes, options.class_conditional, confidence_level,
                          test_weight);
}

}  // namespace leaveout::conformal
