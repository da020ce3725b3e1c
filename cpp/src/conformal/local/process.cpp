// One Cholesky factoring gives the whole reading. The rows are ordered from the furthest neighbour
// to the nearest, with the row itself last. Forward substitution then turns each residual into its
// *innovation*: its error when predicted from the rows before it, over that error's deviation. The
// row itself is given the residual 0, so its innovation is minus its prediction over its deviation.
// The innovations of the nearest rows show how large the errors are in this neighbourhood.
#include "conformal/local/process.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kSize = kNeighbors + 1;
// The residuals follow the matrix, padded for the widest vector registers.
constexpr Index kResiduals = kSize;
constexpr Index kWidth = kSize + 8;

// The line of the system that belongs to the neighbour of this rank.
constexpr Index line_of(Index rank) { return kNeighbors - 1 - rank; }

}  // namespace

Neighborhood::Neighborhood(Index cols)
    : points(kSize, cols), panel(cols, kPanel), values(kSize, kPanel) {}

// Each panel goes against itself and the rows before it.
void Neighborhood::fill(const Covariance& covariance, View<double> system) {
  const double constant = covariance.constant;
  for (Index first = 0; first < kSize; first += kPanel) {
    const Index height = first + kPanel;
    load_panel(points.view().middle_rows(first, kPanel), panel.data());
    kernels::panels().squared_distances(points.data(), height, points.cols(), panel.data(),
                                        values.data());
    kernels::panels().radial(true, covariance.kernel.rough_weight, values.data(), height * kPanel,
                             values.data(), nullptr, nullptr);
    for (Index i = 0; i < height; ++i) {
      std::ranges::transform(values.row(i), &system(i, first),
                             [=](double value) { return value + constant; });
    }
  }
}

Reader::Reader(const Process& process)
    : process_(process), near_(process.tree.cols()), system_(kSize, kWidth) {}

void Reader::gather(VectorView point, std::optional<HiddenLabel> hidden) {
  constexpr Index kMostLeaves = 64;
  known_.clear();
  for (const auto& [distance, row] : process_.tree.nearest(point, kSize, kMostLeaves, search_)) {
    TwinLabels labels = process_.labels_of(row);
    if (hidden && hidden->row == row) {
      if (labels.count < 2) continue;
      labels = labels.without(hidden->label);
    }
    if (std::ssize(known_) == kNeighbors) break;
    process_.tree.copy_row(row, near_.points.row(line_of(std::ssize(known_))));
    known_.push_back({distance, process_.trends[row], labels});
  }
  std::ranges::copy(point, near_.points.row(kNeighbors).begin());
}

void Reader::fill_system(double jitter) {
  const Covariance& covariance = process_.covariance;
  near_.fill(covariance, system_);
  const double shared = covariance.alpha - process_.twin_alpha;
  for (Index rank = 0; rank < kNeighbors; ++rank) {
    const Index i = line_of(rank);
    // A line without a neighbour is one of an identity matrix, which changes nothing.
    const bool is_spare = rank >= std::ssize(known_);
    std::ranges::fill(system_.row(i).subspan(is_spare ? 0 : kSize), 0.0);
    if (is_spare) {
      system_(i, i) = 1;
      continue;
    }
    const Known& known = known_[rank];
    system_(i, i) += shared + process_.twin_alpha / known.labels.count + jitter;
    system_(i, kResiduals) = known.labels.mean - known.trend;
    if (rank == 0 && known.squared_distance == 0) system_(i, kNeighbors) += shared;
  }
  system_(kNeighbors, kNeighbors) += covariance.alpha + jitter;
  std::ranges::fill(system_.row(kNeighbors).subspan(kSize), 0.0);
}

// The clues are the prediction and its deviation; three for each of
// three numbers of neighbours; how near the nearest is; and the scatter of the row's own twins.
void Reader::find_clues(double trend, Reading& reading) const {
  const double unit = std::sqrt(process_.covariance.amplitude);
  const double center = trend + reading.residual;
  const double least = 0.1 * reading.deviation;
  auto clue = reading.clues.begin();
  *clue++ = center;
  *clue++ = std::log(reading.deviation);

  // Running sums over the nearest rows: of the innovations, and of how far labels lie on each side.
  double innovations = 0;
  double above = 0;
  double below = 0;
  Index rank = 0;
  for (const Index count : {Index{6}, Index{24}, kNeighbors}) {
    for (; rank < std::min(count, std::ssize(known_)); ++rank) {
      const TwinLabels& labels = known_[rank].labels;
      const double within = 0.4 * std::sqrt(labels.scatter / labels.count);
      innovations += std::abs(system_(line_of(rank), kResiduals)) / unit;
      above += std::max(labels.mean - center, 0.0) + within;
      below += std::max(center - labels.mean, 0.0) + within;
    }
    const auto seen = static_cast<double>(std::max<Index>(rank, 1));
    *clue++ = std::log(innovations / seen + 0.05);
    *clue++ = std::log(above / seen + least);
    *clue++ = std::log(below / seen + least);
  }

  if (known_.empty()) return;
  *clue++ =
      std::log(known_.front().squared_distance / (known_.back().squared_distance + 1e-300) + 1e-4);
  if (known_.front().squared_distance > 0) return;
  // The row's own twins, with two more whose spread is as expected.
  const TwinLabels& twins = known_.front().labels;
  *clue = std::log((twins.scatter / std::pow(reading.deviation, 2) + 2) / (twins.count + 1));
}

Reading Reader::read(VectorView point, double trend, std::optional<HiddenLabel> hidden) {
  gather(point, hidden);
  for (const double jitter : {0.0, 1e-6, 1e-2}) {
    fill_system(jitter);
    if (!kernels::tiles().factor(system_.data(), kSize, kWidth)) continue;
    const VectorView last = system_.row(kNeighbors);
    Reading reading{-last[kNeighbors] * last[kResiduals],
                    last[kNeighbors] * std::sqrt(process_.covariance.amplitude)};
    find_clues(trend, reading);
    return reading;
  }
  // The trend then stands alone, with the spread of the labels as its error.
  return {};
}

}  // namespace leaveout::conformal
