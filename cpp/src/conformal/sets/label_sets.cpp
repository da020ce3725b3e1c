// Holds prediction sets, and fills those that are empty.
#include <utility>
#include "conformal/calibration/strata.hpp"
#include "conformal/sets/rank_groups.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

bool is_empty_set(const LabelSets& sets, Index row, Index level) {
  for (Index label = 0; label < sets.classes(); ++label) {
    if (sets(row, label, level)) return false;
  }
  return true;
}

}  // namespace

LabelSets::LabelSets(Index rows, Index classes, Index levels)
    : rows_(rows), classes_(classes), levels_(levels) {
  core::require(rows >= 0 && classes >= 0 && levels >= 0, "the sets have shape (", rows, ", ",
                classes, ", ", levels, "); no size may be below 0");
  core::require_memory(1.0 * rows * classes * levels, "the sets", "use fewer rows or levels");
  flags_.resize(rows * classes * levels);
}

LabelSets::LabelSets(LabelSets&& other) noexcept { *this = std::move(other); }

LabelSets& LabelSets::operator=(LabelSets&& other) noexcept {
  rows_ = std::exchange(other.rows_, 0);
  classes_ = std::exchange(other.classes_, 0);
  levels_ = std::exchange(other.levels_, 0);
  flags_ = std::exchange(other.flags_, {});
  return *this;
}

std::vector<Index> LabelSets::labels(Index row, Index level) const {
  core::require(row >= 0 && row < rows_ && level >= 0 && level < levels_,
                "there is no set for row ", row, " at level number ", level, " among ", rows_,
                " rows and ", levels_, " levels");
  std::vector<Index> kept;
  for (Index label = 0; label < classes_; ++label) {
    if ((*this)(row, label, level)) kept.push_back(label);
  }
  return kept;
}

LabelSets empty_sets(const SetRequest& request, Index n_test, Index n_classes) {
  require_levels(request.confidence_levels);
  require_strata("test_strata", request.test_strata, n_test);
  return {n_test, n_classes, std::ssize(request.confidence_levels)};
}

bool has_empty_set(const LabelSets& sets, Index row) {
  for (Index level = 0; level < sets.levels(); ++level) {
    if (is_empty_set(sets, row, level)) return true;
  }
  return false;
}

void fill_empty_sets(LabelSets& sets, Index row, Index predicted) {
  for (Index level = 0; level < sets.levels(); ++level) {
    if (is_empty_set(sets, row, level)) sets(row, predicted, level) = 1;
  }
}

}  // namespace leaveout::conformal
