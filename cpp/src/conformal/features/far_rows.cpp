#include "conformal/features/far_rows.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::conformal {

namespace {

// Collects the sign bits of the room that each value has left, which vector instructions can do.
bool may_be_far(const Scaling& scaling, VectorView row) {
  std::uint64_t signs = 0;
  for (Index j = 0; j < std::ssize(scaling.reach); ++j) {
    signs |= std::bit_cast<std::uint64_t>(scaling.reach[j] - std::abs(row[j] - scaling.fill[j]));
  }
  return signs >> 63 != 0;
}

}  // namespace

// The square makes a row's pull fade as it moves away. By 1,000 reaches hardly any is left, and
// from there the scale only keeps pace with the row.
double distance_scale(const Scaling& scaling, VectorView row) {
  if (!may_be_far(scaling, row)) return 1;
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
    for (Index i = begin; i < end; ++i) {
      if (distance_scale(scaling, x.row(i)) > 1) found[begin / block].push_back(i);
    }
  });
  std::vector<Index> rows;
  for (const std::vector<Index>& some : found) rows.insert(rows.end(), some.begin(), some.end());
  return rows;
}

std::vector<Index> rows_except(std::span<const Index> far_rows, Index count) {
  std::vector<Index> rows;
  for (Index i = 0; i < count; ++i) {
    if (!std::ranges::binary_search(far_rows, i)) rows.push_back(i);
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
