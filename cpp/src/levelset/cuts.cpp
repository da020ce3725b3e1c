#include "levelset/cuts.hpp"

#include <atomic>
#include <limits>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/radix_sort.hpp"
#include "levelset/ballot.hpp"
#include "levelset/grid.hpp"

namespace leaveout::levelset {
namespace {

struct Cut {
  double value;
  int rows_below;
  int balance;
};

// One worker's buffers for finding every cut of a column.
class Cutter {
 public:
  std::span<const Cut> cut(MatrixView x, Index j, std::span<const std::uint8_t> y,
                           Index positives) {
    // The values of each label are sorted separately, and each list ends in infinity. Merging the
    // two lists then counts the rows and the balance below every cut.
    const Index negatives = x.rows - positives;
    values_.resize(x.rows + 2);
    values_[negatives] = values_.back() = std::numeric_limits<double>::infinity();
    for (Index i = 0, ones = 0; i < x.rows; ++i) {
      values_[y[i] != 0 ? negatives + 1 + ones : i - ones] = x(i, j);
      ones += y[i];
    }
    double* const of_zeros = values_.data();
    double* const of_ones = of_zeros + negatives + 1;
    core::radix_sort({of_zeros, of_zeros + negatives}, spare_);
    core::radix_sort({of_ones, of_ones + positives}, spare_);

    cuts_.resize(x.rows);
    Index count = 0;
    double low = std::min(of_zeros[0], of_ones[0]);
    for (int passed = 0, ones = 0; passed < x.rows; ++passed) {
      const int zeros = passed - ones;
      const double high = std::min(of_zeros[zeros], of_ones[ones]);
      // If the two values are adjacent doubles, the midpoint may round up to the higher. The lower
      // then serves as the cut.
      const double middle = low / 2 + high / 2;
      cuts_[count] = {middle < high ? middle : low, passed, ones - zeros};
      count += high > low;
      ones += of_ones[ones] < of_zeros[zeros];
      low = high;
    }
    return std::span(cuts_).first(count);
  }

 private:
  Vector values_, spare_;
  std::vector<Cut> cuts_;
};

// The first cut at or above each of kMostCuts evenly spaced ranks, or else the last cut.
std::vector<Cut> quantile_cuts(std::span<const Cut> cuts, Index rows) {
  if (std::ssize(cuts) <= kMostCuts) return {cuts.begin(), cuts.end()};
  std::vector<Cut> picked;
  for (Index q = 1, c = 0; q <= kMostCuts; ++q) {
    while (c + 1 < std::ssize(cuts) && cuts[c].rows_below * (kMostCuts + 1) < q * rows) ++c;
    if (picked.empty() || picked.back().rows_below != cuts[c].rows_below) picked.push_back(cuts[c]);
  }
  return picked;
}

Index largest_excess_for(const Tolerances& tolerances, Index candidates, Index rows) {
  return Shells(Grid(tolerances, candidates, kVoteLength).units(), rows).largest_excess();
}

void append_column(RuleModel& model, std::span<const Cut> cuts) {
  for (const Cut& cut : cuts) {
    model.cuts.push_back(cut.value);
    model.balances.push_back(cut.balance);
  }
  model.offsets.push_back(std::ssize(model.cuts));
}

Index find_stumps(MatrixView x, std::span<const std::uint8_t> y, const Tolerances& tolerances,
                  RuleModel& model, const Execution& execution) {
  const auto loss_of = [&](const Cut& cut) { return better_loss(model, cut.balance); };
  // The least loss and the size of the class are known only after the last column. Until then, cuts
  // are discarded against upper bounds on both, so that none that matters is lost.
  const Index widest = largest_excess_for(tolerances, 2 * x.rows * x.cols, x.rows);
  std::atomic<Index> best = model.best_loss;
  std::atomic<Index> rules = 2;
  std::vector<std::vector<Cut>> kept(x.cols);
  std::vector<Cutter> cutters(core::worker_count(execution));
  const auto search = [&](Index j, int worker) {
    const std::span<const Cut> cuts = cutters[worker].cut(x, j, y, model.n_positives);
    rules += 2 * std::ssize(cuts);
    Index least = best;
    for (const Cut& cut : cuts) least = std::min(least, loss_of(cut));
    for (Index seen = best; least < seen && !best.compare_exchange_weak(seen, least);) {
    }
    for (const Cut& cut : cuts) {
      if (loss_of(cut) <= least + widest) kept[j].push_back(cut);
    }
  };
  core::parallel_for(execution, x.cols, search, "sorting");
  model.best_loss = best;
  const Index limit = model.best_loss + largest_excess_for(tolerances, rules, x.rows);
  for (Index j = 0; j < x.cols; ++j) {
    std::erase_if(kept[j], [&](const Cut& cut) { return loss_of(cut) > limit; });
    append_column(model, kept[j]);
    if (!kept[j].empty()) model.groups.insert(model.groups.end(), {j, j});
    kept[j] = std::vector<Cut>();
  }
  return rules;
}

Index least_loss(const RuleModel& model, Index j, Index k, std::vector<int>& storage) {
  const Column first(model, j);
  // The better rule's loss is concave in the balance, so only the extremes matter.
  int low = 0;
  int high = 0;
  const auto take = [&](int balance) {
    low = balance < low ? balance : low;
    high = balance > high ? balance : high;
  };
  if (j == k) {
    for_each_interval(model, first, [&](Index, Index, Index balance) { take(balance); });
  } else {
    const View<const int> corners = corner_balances(model, j, k, storage);
    const Index last = corners.cols - 1;
    const int* const below_second = corners.row(first.size()).data();
    for (Index a = 0; a < first.size(); ++a) {
      const int* const both = corners.row(a).data();
      for (Index b = 0; b < last; ++b) {
        take(both[b]);
        take(both[last] - both[b]);
        take(below_second[b] - both[b]);
        take(below_second[last] - both[last] - below_second[b] + both[b]);
      }
    }
  }
  return std::min(better_loss(model, low), better_loss(model, high));
}

// Stores the quantile cuts, and returns the number of rules on them.
Index cut_at_quantiles(MatrixView x, std::span<const std::uint8_t> y, RuleModel& model,
                       const Execution& execution) {
  std::vector<std::vector<Cut>> kept(x.cols);
  std::vector<Cutter> cutters(core::worker_count(execution));
  const auto cut = [&](Index j, int worker) {
    kept[j] = quantile_cuts(cutters[worker].cut(x, j, y, model.n_positives), x.rows);
  };
  core::parallel_for(execution, x.cols, cut, "sorting");
  const bool pairs = model.rule_class == RuleClass::pairs;
  Index rules = 2;
  for (const std::vector<Cut>& cuts : kept) {
    const Index size = std::ssize(cuts);
    rules += size * (size + 1) + (pairs ? 8 * size * model.offsets.back() : 0);
    core::require<SizeLimitExceeded>(rules <= kMostRules, "the ", x.cols,
                                     " columns of X give more than the limit of ", kMostRules,
                                     " rules; use fewer columns, or stumps");
    append_column(model, cuts);
  }
  if (!pairs) return rules;
  model.labels.assign(y.begin(), y.end());
  model.bins.resize(x.rows * x.cols);
  core::parallel_for(execution, x.cols, [&](Index j, int) {
    const Column column(model, j);
    for (Index i = 0; i < x.rows; ++i) model.bins[j * x.rows + i] = column.bin(x(i, j));
  });
  return rules;
}

}  // namespace

View<const int> corner_balances(const RuleModel& model, Index j, Index k,
                                std::vector<int>& storage) {
  const Index rows = Column(model, j).size() + 1;
  const Index cols = Column(model, k).size() + 1;
  storage.assign(rows * cols, 0);
  const View<int> corners(storage.data(), rows, cols);
  const std::uint16_t* const first = model.bins.data() + j * model.n_rows;
  const std::uint16_t* const second = model.bins.data() + k * model.n_rows;
  for (Index i = 0; i < model.n_rows; ++i) corners(first[i], second[i]) += 2 * model.labels[i] - 1;
  for (Index a = 0; a < rows; ++a) {
    std::partial_sum(corners.row(a).begin(), corners.row(a).end(), corners.row(a).begin());
    for (Index b = 0; a > 0 && b < cols; ++b) corners(a, b) += corners(a - 1, b);
  }
  return corners;
}

Index find_rules(MatrixView x, std::span<const std::uint8_t> y, const RuleOptions& options,
                 RuleModel& model, const Execution& execution) {
  model = {options.rule_class, x.rows, std::ranges::count(y, 1)};
  model.best_loss = better_loss(model, 0);
  model.offsets = {0};
  if (options.rule_class == RuleClass::stumps) {
    return find_stumps(x, y, options.tolerances, model, execution);
  }
  const Index rules = cut_at_quantiles(x, y, model, execution);
  const Index largest_excess = largest_excess_for(options.tolerances, rules, x.rows);
  const bool pairs = options.rule_class == RuleClass::pairs;
  core::require_memory(pairs ? 24.0 * x.cols * x.cols : 0, "the list of column pairs",
                       "use fewer columns");
  std::vector<std::pair<Index, Index>> groups;
  for (Index j = 0; j < x.cols; ++j) {
    for (Index k = j; k < (pairs ? x.cols : j + 1); ++k) {
      if (Column(model, j).size() > 0 && Column(model, k).size() > 0) groups.emplace_back(j, k);
    }
  }
  std::vector<Index> losses(groups.size());
  std::vector<std::vector<int>> storage(core::worker_count(execution));
  const auto search = [&](Index g, int worker) {
    losses[g] = least_loss(model, groups[g].first, groups[g].second, storage[worker]);
  };
  core::parallel_for(execution, std::ssize(groups), search, "searching");
  for (const Index loss : losses) model.best_loss = std::min(model.best_loss, loss);
  for (Index g = 0; g < std::ssize(groups); ++g) {
    if (losses[g] > model.best_loss + largest_excess) continue;
    model.groups.insert(model.groups.end(), {groups[g].first, groups[g].second});
  }
  return rules;
}

}  // namespace leaveout::levelset
