// Each end of a CV+ interval is one rank among V sorted lists, which are the folds' scores. A test
// row turns each list into ends by a rising map of its own, so the lists stay sorted.
//
// The rank is counted from the outside, where it is small. To find the r-th outermost end, look s
// places into each list, with V·(s − 1) + 1 < r. Fewer than r − 1 ends lie beyond the outermost of
// these V, so its list's first s ends can be dropped. A heap repeats that, and s halves whenever
// it has become too long a step.
#include "leaveout/conformal/cross.hpp"

#include <algorithm>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/scores/state.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

struct FoldScores {
  Index fold;
  VectorView ascending;
};

// The folds that have scores in one stratum.
struct StratumFolds {
  std::vector<FoldScores> lists;
  Index n_scores = 0;
};

StratumFolds folds_in(std::span<const SplitCalibration> folds, Index stratum, Side side) {
  StratumFolds found;
  for (Index v = 0; v < std::ssize(folds); ++v) {
    const VectorView scores = folds[v].state().sorted(stratum, side);
    if (!scores.empty()) found.lists.push_back({v, scores});
    found.n_scores += std::ssize(scores);
  }
  return found;
}

// One thread's search, with its memory.
class RankSearch {
 public:
  // The r-th largest of the outward ends, counted from 1. `bands` has one entry for each list.
  double find(std::span<const FoldScores> lists, std::span<const OutputBand> bands, double sign,
              Index r) {
    const Index n_lists = std::ssize(lists);
    left_.resize(n_lists);
    for (Index v = 0; v < n_lists; ++v) left_[v] = std::ssize(lists[v].ascending);
    while (true) {
      const Index step = std::max<Index>(1, r / (2 * n_lists));
      heap_.clear();
      const auto offer = [&](Index v) {
        if (left_[v] < step) return false;
        heap_.emplace_back(bands[v].outward_end(lists[v].ascending[left_[v] - step], sign), v);
        return true;
      };
      for (Index v = 0; v < n_lists; ++v) offer(v);
      std::ranges::make_heap(heap_);
      // At least r ends are left, so some list is long enough to be on the heap.
      while (r > n_lists * (step - 1) + 1) {
        std::ranges::pop_heap(heap_);
        const Index v = heap_.back().second;
        heap_.pop_back();
        left_[v] -= step;
        r -= step;
        if (offer(v)) std::ranges::push_heap(heap_);
      }
      if (step == 1) return heap_.front().first;
    }
  }

 private:
  // How many of each list's scores have not been dropped.
  std::vector<Index> left_;
  std::vector<std::pair<double, Index>> heap_;
};

ConformityScore require_folds(std::span<const SplitCalibration> folds) {
  core::require_count("the number of folds", std::ssize(folds), 1, kMostFolds);
  for (const SplitCalibration& fold : folds) {
    core::require(fold.score() == folds[0].score(),
                  "the folds have different conformity scores; give all of them the same");
  }
  return folds[0].score();
}

void refuse_weights(std::span<const SplitCalibration> folds, VectorView test_weights) {
  for (const SplitCalibration& fold : folds) {
    core::require(fold.state().given.weights.empty() && test_weights.empty(),
                  "CV+ takes no weights; use one split");
  }
}

}  // namespace

Matrix cross_intervals(std::span<const SplitCalibration> folds,
                       std::span<const ModelOutputs> outputs, const SplitRequest& request,
                       const Execution& execution) {
  const ConformityScore score = require_folds(folds);
  refuse_weights(folds, request.test_weights);
  core::require(outputs.size() == folds.size(), "outputs has ", outputs.size(), " entries for ",
                folds.size(), " folds; give one for each fold");
  const Index n_rows = std::ssize(outputs[0].predictions);
  for (const ModelOutputs& own : outputs) {
    core::require_same_rows("one fold's outputs", require_outputs(score, own), "another's", n_rows);
  }
  const Vector& levels = request.confidence_levels;
  require_levels(levels);
  Matrix ends = clip(infinite_intervals(std::ssize(levels), n_rows),
                     {from_label_scale(score, -kInfinity), kInfinity});
  for (const auto& entry : rows_by_stratum("test_strata", request.test_strata, n_rows)) {
    const std::span<const Index> rows = entry.second;
    const StratumFolds stratum = folds_in(folds, entry.first, request.side);
    const auto pass = [&](Index begin, Index end, int) {
      RankSearch search;
      std::vector<OutputBand> bands(stratum.lists.size());
      for (const Index j : rows.subspan(begin, end - begin)) {
        std::ranges::transform(stratum.lists, bands.begin(), [&](const FoldScores& list) {
          const double typical = folds[list.fold].state().given.typical_size;
          return band_at(score, outputs[list.fold], j, typical);
        });
        for (Index level = 0; level < std::ssize(levels); ++level) {
          const Index r = stratum.n_scores + 1 - conformal_rank(stratum.n_scores, levels[level]);
          const auto outward = [&](Side side) {
            const bool is_wanted = r > 0 && (request.side == Side::both || request.side == side);
            return is_wanted ? search.find(stratum.lists, bands, sign_of(side), r) : kInfinity;
          };
          write_ends(score, outward(Side::lower), outward(Side::upper), level, ends.row(j));
        }
      }
    };
    const Index block = core::ceil_div(10'000, std::ssize(folds) * std::ssize(levels));
    core::parallel_blocks(execution, std::ssize(rows), block, pass);
  }
  return ends;
}

WhyInfinite why_infinite(std::span<const SplitCalibration> folds, double confidence_level,
                         Index stratum, Side side) {
  require_folds(folds);
  if (folds.size() == 1) {
    const auto [calibration, tail] = folds[0].state().ranking(side);
    return calibration.why_infinite(confidence_level, stratum, tail);
  }
  refuse_weights(folds, {});
  CalibrationScores all;
  for (const FoldScores& list : folds_in(folds, stratum, side).lists) {
    all.scores.insert(all.scores.end(), list.ascending.begin(), list.ascending.end());
  }
  return Calibration(std::move(all))
      .why_infinite(confidence_level, std::min<Index>(stratum, 0), Tail::upper);
}

}  // namespace leaveout::conformal
