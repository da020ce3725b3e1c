#include "levelset/means.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "levelset/scoring.hpp"

namespace leaveout::levelset {
namespace {

// Several running extremes, so that the comparisons need not wait for each other.
double range_of(VectorView values) {
  constexpr Index kWays = 8;
  double low[kWays];
  double high[kWays];
  std::ranges::fill(low, values[0]);
  std::ranges::fill(high, values[0]);
  const auto take = [&](Index way, double value) {
    low[way] = value < low[way] ? value : low[way];
    high[way] = value > high[way] ? value : high[way];
  };
  Index h = 0;
  for (; h + kWays <= std::ssize(values); h += kWays) {
    for (Index way = 0; way < kWays; ++way) take(way, values[h + way]);
  }
  for (; h < std::ssize(values); ++h) take(0, values[h]);
  return std::ranges::max(high) - std::ranges::min(low);
}

void add_to(std::span<double> sums, VectorView terms) {
  for (Index h = 0; h < std::ssize(sums); ++h) sums[h] += terms[h];
}

}  // namespace

double Listing::read(Index row, std::span<double> values, std::span<double> losses) const {
  const double offset = read_row(loss, smoothing, predictions, row, values.first(predictions.cols));
  mixer.fill(values);
  if (loss == Loss::custom) {
    std::ranges::copy(custom_losses.row(row), losses.begin());
  } else {
    score_row(loss, y[row], values, losses);
  }
  return offset;
}

void Listing::read_kept(Index row, std::span<const Index> kept, std::span<double> given,
                        std::span<double> values, std::span<double> losses) const {
  read_row(loss, smoothing, predictions, row, given);
  for (Index m = 0; m < std::ssize(kept); ++m) values[m] = mixer.value(given, kept[m]);
  if (loss == Loss::custom) {
    for (Index m = 0; m < std::ssize(kept); ++m) losses[m] = custom_losses(row, kept[m]);
  } else {
    score_row(loss, y[row], values, losses);
  }
}

Totals add_up(const Listing& listing, const Execution& execution) {
  const Index rows = listing.predictions.rows;
  const Index cols = listing.mixer.members();
  Totals totals{Matrix(core::ceil_div(rows, kBlockRows), cols), Vector(cols), Vector(rows)};
  Vector spreads(totals.of_blocks.rows());
  const auto add_blocks = [&](Index begin, Index end, int) {
    Vector values(cols);
    Vector losses(cols);
    for (Index i = begin; i < end; ++i) {
      totals.row_offsets[i] = listing.read(i, values, losses);
      core::require(totals.row_offsets[i] >= -kLargestValue, "log_densities is -inf at row ", i,
                    " for every candidate; add a candidate that covers the row");
      add_to(totals.of_blocks.row(i / kBlockRows), losses);
      spreads[i / kBlockRows] = std::max(spreads[i / kBlockRows], range_of(losses));
    }
  };
  const Index task_rows = kBlockRows * core::ceil_div(2048, cols);
  core::parallel_blocks(execution, rows, task_rows, add_blocks, "scoring");
  for (Index b = 0; b < totals.of_blocks.rows(); ++b) {
    add_to(totals.of_candidates, totals.of_blocks.row(b));
  }
  totals.spread = std::ranges::max(spreads);
  return totals;
}

LeftOutMeans::LeftOutMeans(const Listing& listing, const Totals& totals, std::vector<Index> kept,
                           const Grid& grid, StepRule rule, int workers)
    : listing_(listing),
      kept_(std::move(kept)),
      grid_(grid),
      rule_(rule),
      outside_(totals.of_blocks.rows(), std::ssize(kept_)),
      scratch_(workers) {
  for (const bool forward : {true, false}) {
    Vector passed(kept_.size());
    for (Index step = 0; step < outside_.rows(); ++step) {
      const Index b = forward ? step : outside_.rows() - 1 - step;
      add_to(outside_.row(b), passed);
      for (Index m = 0; m < outside_.cols(); ++m) passed[m] += totals.of_blocks(b, kept_[m]);
    }
  }
}

void LeftOutMeans::compute(Index first, View<double> means, std::span<double> steps, int worker) {
  Scratch& scratch = scratch_[worker];
  const Index kept = std::ssize(kept_);
  if (scratch.values.rows() == 0) {
    const Index rows = std::min(kBlockRows, listing_.predictions.rows);
    for (Matrix* table : {&scratch.values, &scratch.losses, &scratch.after}) {
      *table = Matrix::uninitialized(rows, kept);
    }
    scratch.given = Vector(listing_.predictions.cols);
  }
  const Index last = means.rows - 1;
  std::ranges::copy(outside_.row(first / kBlockRows), scratch.after.row(last).begin());
  for (Index r = last; r >= 0; --r) {
    listing_.read_kept(first + r, kept_, scratch.given, scratch.values.row(r),
                       scratch.losses.row(r));
    if (r == 0) break;
    std::ranges::copy(scratch.after.row(r), scratch.after.row(r - 1).begin());
    add_to(scratch.after.row(r - 1), scratch.losses.row(r));
  }
  scratch.before.assign(kept, 0);
  for (Index r = 0; r <= last; ++r) {
    add_to(scratch.after.row(r), scratch.before);
    steps[r] = combine(scratch.after.row(r), scratch.values.row(r), means.row(r), scratch);
    add_to(scratch.before, scratch.losses.row(r));
  }
}

double LeftOutMeans::combine(VectorView totals, VectorView values, std::span<double> means,
                             Scratch& scratch) const {
  const Index best = std::ranges::min_element(totals) - totals.begin();
  const double least = totals[best];
  const double step = rule_.step(least, listing_.predictions.rows - 1);
  const Index size = grid_.size();
  scratch.sums.assign(size + 1, 0);
  scratch.counts.assign(size + 1, 0);
  // Values are summed as differences from the best candidate's, which is in every set. The mean of
  // equal values is then exact.
  const double anchor = values[best];
  for (Index m = 0; m < std::ssize(totals); ++m) {
    const Index shell = grid_.shell(totals[m] - least, step);
    scratch.sums[shell] += values[m] - anchor;
    scratch.counts[shell] += 1;
  }
  double sum = 0;
  double count = 0;
  for (Index k = 0; k < size; ++k) {
    sum += scratch.sums[k];
    count += scratch.counts[k];
    means[k] = scratch.sums[k] = anchor + sum / count;
  }
  means[size] = take_lower_median(std::span(scratch.sums).first(size));
  return step;
}

}  // namespace leaveout::levelset
