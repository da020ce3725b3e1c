#include "conformal/features/far_rows.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {

namespace {

bool may_be_far(const Scaling& scaling, const kernels::RowBlock& rows) {
  return !scaling.reach.empty() &&
         kernels::rows().may_exceed(rows, scaling.fill.data(), scaling.reach.data());
}

}  // namespace

// The square makes a row's pull fade as it moves away. By 1,000 reaches hardly any is left, and
// from there the scale only keeps pace with the row.
double distance_scale(const Scaling& scaling, VectorView row) {
  if (!may_be_far(scaling, {row.data(), 1, std::ssize(scaling.reach), 0})) return 1;
  double reaches = 1;
  for (Index j = 0; j < std::ssize(scaling.reach); ++j) {
    const double distance = std::abs(row[j] - scaling.fill[j]);
    if (distance > scaling.reach[j]) reaches = std::max(reaches, distance / scaling.reach[j]);
  }
  return std::min(reaches * std::min(reaches, 1000.0), kMostDistanceScale);
}

std::vector<Index> find_far_rows(const Scaling& scaling, MatrixView x, const Execution& execution) {
  if (scaling.reach.empty()) return {};
  const Index block = 1 + 400'000 / (1 + x.cols);
  std::vector<std::vector<Index>> found(core::ceil_div(x.rows, block));
  core::parallel_blocks(execution, x.rows, block, [&](Index begin, Index end, int) {
    constexpr Index kTogether = 16;
    for (Index first = begin; first < end; first += kTogether) {
      const Index count = std::min(kTogether, end - first);
      if (!may_be_far(scaling, core::block_of(x, first, count))) continue;
      for (Index i = first; i < first + count; ++i) {
        if (distance_scale(scaling, x.row(i)) > 1) found[begin / block].push_back(i);
      }
    }
  });
  std::vector<Index> rows;
  for (const std::vector<Index>& some : found) rows.insert(rows.end(), some.begin(), some.end());
  return rows;
}

std::vector<Index> rows_except(std::span<const Index> far_rows, Index count) {
  std::vector<Index> rows;
  core::reserve_large(rows, count);
  auto next = far_rows.begin();
  for (Index i = 0; i < count; ++i) {
    while (next != far_rows.end() && *next < i) ++next;
    if (next == far_rows.end() || *next != i) rows.push_back(i);
  }
  return rows;
}

void require_far_rows(std::span<const Index> far_rows, Index count) {
  Index previous = -1;
  for (const Index row : far_rows) {
    core::require(previous < row && row < count,
                  "the model is damaged: its far rows are out of order or range; fit it again");
    previous = row;
  }
}

}  // namespace leaveout::conformal
