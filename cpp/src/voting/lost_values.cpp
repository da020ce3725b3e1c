// A residual cannot tell an error from a rare real value, but a column's values give a hint: errors
// seldom fall on one of a few levels. So the values of each column are tallied, on the kept rows
// and on the dropped ones, until there are too many for it to be categorical.
#include "voting/lost_values.hpp"

#include <algorithm>
#include <numeric>

#include "core/checks.hpp"

namespace leaveout::voting {
namespace {

constexpr Index kMostLevels = 10;

struct Level {
  double value = 0;
  Index kept = 0;
  Index dropped = 0;
};

class Tally {
 public:
  // The kept rows must come first.
  void add(double value, bool is_dropped) {
    if (is_dropped && kept_ > 0 && value != usual().value) ++unusual_dropped_;
    kept_ += is_dropped ? 0 : 1;
    auto level = std::ranges::find(levels_, value, &Level::value);
    if (level == levels_.end()) {
      if (is_full()) return;
      level = levels_.insert(level, {.value = value});
    }
    ++(is_dropped ? level->dropped : level->kept);
    ++rows_;
  }

  // Then the levels are only the first that were seen.
  bool is_full() const { return std::ssize(levels_) > kMostLevels; }
  // A handful of rows has few values whatever it measures, so they must also repeat.
  bool is_categorical() const { return !is_full() && rows_ >= 2 * std::ssize(levels_); }
  const std::vector<Level>& levels() const { return levels_; }
  // Whether only dropped rows differ from the first level.
  bool lost_all_variation() const { return levels_.size() > 1 && levels_[1].kept == 0; }
  // The level of the most kept rows. There must be one.
  const Level& usual() const { return *std::ranges::max_element(levels_, {}, &Level::kept); }
  // Whether most kept rows have that value, and most rows with another were dropped.
  bool lost_most_variation() const {
    return 2 * usual().kept > kept_ && unusual_dropped_ > kept_ - usual().kept;
  }

 private:
  std::vector<Level> levels_;
  Index kept_ = 0;
  Index unusual_dropped_ = 0;
  Index rows_ = 0;
};

void require_increasing(Rows dropped, Index n_rows) {
  Index previous = -1;
  for (const Index row : dropped) {
    core::require(row > previous && row < n_rows, "the dropped rows contain ", row,
                  "; they must increase, from 0 to below ", n_rows);
    previous = row;
  }
}

std::vector<Tally> tally_columns(MatrixView x, Rows dropped) {
  std::vector<Tally> tallies(x.cols);
  std::vector<Index> open(x.cols);
  std::iota(open.begin(), open.end(), 0);
  auto next = dropped.begin();
  for (Index row = 0; row < x.rows && !open.empty(); ++row) {
    if (next != dropped.end() && *next == row) {
      ++next;
    } else {
      std::erase_if(open, [&](Index col) {
        tallies[col].add(x(row, col), false);
        return tallies[col].is_full();
      });
    }
  }
  for (const Index row : dropped) {
    for (const Index col : open) tallies[col].add(x(row, col), true);
  }
  return tallies;
}

// What a column has lost, or nothing.
std::string describe_loss(const Tally& tally, const std::string& column) {
  if (tally.is_categorical()) {
    for (const Level& level : tally.levels()) {
      if (level.dropped <= level.kept) continue;
      return core::join(level.dropped, " of the ", level.dropped + level.kept, " rows where ",
                        column, " is ", level.value);
    }
  }
  if (!tally.lost_most_variation()) return {};
  return core::join(tally.lost_all_variation() ? "every row" : "most rows", " where ", column,
                    " is not ", tally.usual().value);
}

}  // namespace

std::vector<Index> kept_rows(Index n_rows, Rows dropped) {
  core::require_count("n_rows", n_rows, 0, kMostRows);
  require_increasing(dropped, n_rows);
  std::vector<Index> kept;
  kept.reserve(n_rows - dropped.size());
  Index row = 0;
  for (const Index stop : dropped) {
    while (row < stop) kept.push_back(row++);
    ++row;
  }
  while (row < n_rows) kept.push_back(row++);
  return kept;
}

std::optional<std::string> lost_outcome_warning(VectorView y, Rows dropped) {
  if (dropped.empty()) return {};
  const Tally tally = tally_columns({y.data(), std::ssize(y), 1}, dropped)[0];
  const std::string opening =
      core::join("the refit dropped ", dropped.size(), " of ", y.size(), " rows");
  constexpr std::string_view kRemedy =
      ". If they are real, predictions ignore them: use an ordinary fit, or a classifier for "
      "labels";
  if (tally.lost_all_variation()) {
    return core::join(opening, ", among them all those where y is not ", tally.levels()[0].value,
                      kRemedy);
  }
  if (tally.is_categorical()) {
    return core::join(opening, ", but y takes only ", tally.levels().size(),
                      " values, so they may be a rare outcome", kRemedy);
  }
  if (dropped.size() == 1 || 10 * dropped.size() <= y.size()) return {};
  return core::join(opening, ", over a tenth. If they are real, predictions ignore them: raise ",
                    "cut, or use an ordinary fit");
}

std::optional<std::string> lost_category_warning(MatrixView x, Rows dropped,
                                                 const std::vector<std::string>& column_names) {
  core::require_shape("X", x);
  require_increasing(dropped, x.rows);
  core::require(column_names.empty() || std::ssize(column_names) == x.cols, "column_names has ",
                column_names.size(), " names but X has ", x.cols, " columns; give all or none");
  if (dropped.empty() || std::ssize(dropped) == x.rows) return {};
  const std::vector<Tally> tallies = tally_columns(x, dropped);
  std::vector<std::string> losses;
  for (Index col = 0; col < x.cols; ++col) {
    const std::string column = column_names.empty()
                                   ? core::join("column ", col)
                                   : core::join("column '", column_names[col], "'");
    if (std::string loss = describe_loss(tallies[col], column); !loss.empty()) {
      losses.push_back(std::move(loss));
    }
  }
  if (losses.empty()) return {};
  constexpr Index kMostNamed = 3;
  std::string list = losses[0];
  for (Index k = 1; k < std::min(kMostNamed, std::ssize(losses)); ++k) list += ", and " + losses[k];
  if (std::ssize(losses) > kMostNamed) {
    list += core::join(", and such rows in ", std::ssize(losses) - kMostNamed, " more columns");
  }
  return core::join("the refit dropped ", list, ". If that is a rare category with a real effect, ",
                    "predictions miss it: fit its rows separately, or use an ordinary fit. If a "
                    "few of its rows were kept, check that they are not the wild ones");
}

}  // namespace leaveout::voting
