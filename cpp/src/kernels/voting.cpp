#include "kernels/voting.hpp"

#include <cmath>

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr double kInfinity = HUGE_VAL;
// Rows come in increasing order, and the processor alone fetches them too late.
constexpr Index kRowsAhead = 32;

// Each row is `Packs` whole Packs, or as many as fit if that is 0, and one more that ends with the
// last feature and may overlap them. So there must be at least kLanes features.
template <int Packs>
bool standardise_by_packs(const Regression& data, const RowRun& run, Index width, double* z) {
  const auto [rows, n_listed, first, count] = run;
  const auto [x, n_rows, stride, features, y, centres, factors] = data;
  const Index last = features - kLanes;
  const Index packs = Packs > 0 ? Packs : (features - 1) / kLanes;
  Pack total = Pack::Zero();
  for (Index i = 0; i < count; ++i, z += width) {
    const Index row = rows != nullptr ? rows[first + i] : first + i;
    const double* source = x + row * stride;
    if (const Index later = first + i + kRowsAhead; later < (rows != nullptr ? n_listed : n_rows)) {
      const Index next = rows != nullptr ? rows[later] : later;
      Eigen::internal::prefetch(x + next * stride);
      Eigen::internal::prefetch(x + next * stride + features - 1);
      Eigen::internal::prefetch(y + next);
    }
    Pack sum = load(source + last);
    store(z + last, (sum - load(centres + last)) * load(factors + last));
    for (Index j = 0; j < packs * kLanes; j += kLanes) {
      const Pack value = load(source + j);
      store(z + j, (value - load(centres + j)) * load(factors + j));
      sum += value;
    }
    total += sum;
    z[features] = (y[row] - centres[features]) * factors[features];
    z[features + 1] = 1;
  }
  const double sum = total.sum();
  return sum > -kInfinity && sum < kInfinity;
}

bool standardise(const Regression& data, const RowRun& run, Index width, double* z) {
  const auto [x, n_rows, stride, features, y, centres, factors] = data;
  if (features >= kLanes) {
    const Index packs = (features - 1) / kLanes;
    const auto write = packs == 1   ? standardise_by_packs<1>
                       : packs == 2 ? standardise_by_packs<2>
                                    : standardise_by_packs<0>;
    return write(data, run, width, z);
  }
  double total = 0;
  for (Index i = run.first; i < run.first + run.count; ++i, z += width) {
    const Index row = run.list != nullptr ? run.list[i] : i;
    double sum = 0;
    for (Index j = 0; j < features; ++j) {
      z[j] = (x[row * stride + j] - centres[j]) * factors[j];
      sum += x[row * stride + j];
    }
    total += sum;
    z[features] = (y[row] - centres[features]) * factors[features];
    z[features + 1] = 1;
  }
  return total > -kInfinity && total < kInfinity;
}

void gather(const double* block, Index width, const std::uint16_t* rows, Index count,
            double* picked) {
  for (Index i = 0; i < count; ++i, picked += width) {
    const double* source = block + rows[i] * width;
    for (Index j = 0; j < width; j += kLanes) store(picked + j, load(source + j));
  }
}

struct Picked {
  const double* block;
  Index width;
  const std::uint16_t* rows;
  Index count;
  double* const* sums;
  Index n_sums;
};

// Four rows of `Packs` Packs of a Gram matrix, from row `Top` of a tile on, summed in registers.
template <int Top, int Packs>
class GramStrip {
 public:
  EIGEN_ALWAYS_INLINE GramStrip() {
    for (auto& row : sums_) {
      for (Pack& sum : row) sum.setZero();
    }
  }

  EIGEN_ALWAYS_INLINE void add(const double* z_at_top, const double* z_at_left) {
    Pack right[Packs];
    for (int p = 0; p < Packs; ++p) right[p] = load(z_at_left + p * kLanes);
    for (int i = 0; i < 4; ++i) {
      for (int p = 0; p < Packs; ++p) sums_[i][p] += z_at_top[Top + i] * right[p];
    }
  }

  EIGEN_ALWAYS_INLINE void add_to(double* corner, Index width) const {
    for (int i = 0; i < 4; ++i) {
      for (int p = 0; p < Packs; ++p) {
        double* target = corner + (Top + i) * width + p * kLanes;
        store(target, load(target) + sums_[i][p]);
      }
    }
  }

 private:
  Pack sums_[4][Packs];
};

template <class... Strips>
struct GramTile : Strips... {};

// Adds a tile from row `top` and column `left` on. Its strips may widen to follow the diagonal.
template <class... Strips>
void add_gram_tile(const Picked& picked, Index top, Index left) {
  const auto [block, width, rows, count, sums, n_sums] = picked;
  GramTile<Strips...> tile;
  for (Index k = 0; k < count; ++k) {
    const double* z = block + rows[k] * width;
    (static_cast<Strips&>(tile).add(z + top, z + left), ...);
  }
  for (Index s = 0; s < n_sums; ++s)
    (static_cast<Strips&>(tile).add_to(sums[s] + top * width + left, width), ...);
}

void add_picked_gram(const double* block, Index cols, Index width, const std::uint16_t* rows,
                     Index count, double* const* sums, Index n_sums) {
  const Picked picked{block, width, rows, count, sums, n_sums};
  Index top = 0;
  if constexpr (kLanes == 8) {
    // There are registers for twelve rows.
    if (cols > 8) {
      add_gram_tile<GramStrip<0, 1>, GramStrip<4, 1>, GramStrip<8, 2>>(picked, 0, 0);
      top = 12;
    }
  }
  if constexpr (kLanes >= 4) {
    // Four rows of one Pack are too few sums to hide the latency of their additions.
    if (top == 0 && cols > 4) {
      add_gram_tile<GramStrip<0, 1>, GramStrip<4, 8 / kLanes>>(picked, 0, 0);
      top = 8;
    }
  }
  for (; top < cols; top += 4) {
    for (Index left = 0; left < top + 4; left += 3 * kLanes) {
      const Index rest = top + 4 - left;
      const auto add = rest > 2 * kLanes ? add_gram_tile<GramStrip<0, 3>>
                       : rest > kLanes   ? add_gram_tile<GramStrip<0, 2>>
                                         : add_gram_tile<GramStrip<0, 1>>;
      add(picked, top, left);
    }
  }
}

void add_lower(const double* part, Index width, double* sum) {
  for (Index i = 0; i < width; ++i, part += width, sum += width) {
    for (Index j = 0; j <= i; j += kLanes) store(sum + j, load(sum + j) + load(part + j));
  }
}

bool transpose_losses(const double* losses, Index stride, Index candidates, Index rows, double sign,
                      Index width, double* tile) {
  bool has_nan = false;
  for (Index j = 0; j < width; j += kLanes) {
    const double* sources[kLanes];
    for (Index lane = 0; lane < kLanes; ++lane) {
      sources[lane] = losses + (j + lane < candidates ? j + lane : candidates - 1) * stride;
    }
    Pack sizes = Pack::Zero();
    for (Index i = 0; i < rows; ++i) {
      Pack loss;
      for (Index lane = 0; lane < kLanes; ++lane) loss[lane] = sources[lane][i];
      store(tile + i * width + j, sign * loss);
      sizes += loss.abs();
    }
    has_nan |= !(sizes.sum() >= 0);
  }
  return has_nan;
}

void subtract_row_minima(double* tile, Index rows, Index width) {
  for (Index i = 0; i < rows; ++i, tile += width) {
    Pack lows = load(tile);
    for (Index j = kLanes; j < width; j += kLanes) lows = lows.min(load(tile + j));
    const double lowest = lows.minCoeff();
    if (lowest > -kInfinity && lowest < kInfinity) {
      for (Index j = 0; j < width; j += kLanes) store(tile + j, load(tile + j) - lowest);
    } else {
      for (Index j = 0; j < width; ++j) tile[j] = tile[j] == lowest ? 0 : kInfinity;
    }
  }
}

template <bool Squared>
void excess_losses(double* tile, Index rows, Index width) {
  // A few rows' minima are found before any is subtracted, so that their latencies overlap.
  constexpr Index kBatch = 8;
  for (Index first = 0; first < rows; first += kBatch, tile += kBatch * width) {
    const Index count = rows - first < kBatch ? rows - first : kBatch;
    double lowest[kBatch];
    Pack total = Pack::Zero();
    for (Index i = 0; i < count; ++i) {
      Pack lows = Pack::Constant(kInfinity);
      Pack sum = Pack::Zero();
      for (double* at = tile + i * width; at < tile + (i + 1) * width; at += kLanes) {
        const Pack loss = Squared ? Pack(load(at).square()) : Pack(load(at).abs());
        store(at, loss);
        lows = lows.min(loss);
        sum += loss;
      }
      lowest[i] = lows.minCoeff();
      total += sum;
    }
    // The losses are at least 0, so their sum is finite only if they all are.
    if (!(total.sum() < kInfinity)) {
      for (Index k = 0; k < count * width; ++k) tile[k] = tile[k] >= 0 ? tile[k] : kInfinity;
      subtract_row_minima(tile, count, width);
      continue;
    }
    for (Index i = 0; i < count; ++i) {
      const Pack low = Pack::Constant(lowest[i]);
      for (double* at = tile + i * width; at < tile + (i + 1) * width; at += kLanes) {
        store(at, load(at) - low);
      }
    }
  }
}

void residuals_to_excess_losses(double* tile, Index rows, Index width, bool squared) {
  (squared ? excess_losses<true> : excess_losses<false>)(tile, rows, width);
}

// add_rows for `Packs` Packs of columns, whose sums stay in registers.
template <int Packs>
Index add_columns(const double* tile, Index width, const std::uint32_t* positions, Index first,
                  Index end, double* total) {
  Pack sums[Packs];
  for (int p = 0; p < Packs; ++p) sums[p] = load(total + p * kLanes);
  Index count = 0;
  for (; positions[count] < end; ++count) {
    const double* row = tile + (positions[count] - first) * width;
    for (int p = 0; p < Packs; ++p) sums[p] += load(row + p * kLanes);
  }
  for (int p = 0; p < Packs; ++p) store(total + p * kLanes, sums[p]);
  return count;
}

Index add_rows(const double* tile, Index width, const std::uint32_t* positions, Index first,
               Index end, double* total) {
  // The default of 50 candidates is then one or two runs.
  constexpr int kRun = kLanes == 8 ? 7 : 13;
  Index count = 0;
  Index j = 0;
  for (; j + kRun * kLanes <= width; j += kRun * kLanes) {
    count = add_columns<kRun>(tile + j, width, positions, first, end, total + j);
  }
  for (; j < width; j += kLanes) {
    count = add_columns<1>(tile + j, width, positions, first, end, total + j);
  }
  // There are too many votes for the processor to follow their lists.
  Eigen::internal::prefetch(positions + count + kEndMarks - 1);
  return count;
}

void row_dots(const double* a, Index rows, Index width, const double* b, Index b_stride,
              double* dots) {
  for (Index i = 0; i < rows; ++i, a += width, b += b_stride) {
    Pack sum = load(a) * load(b);
    for (Index j = kLanes; j < width; j += kLanes) sum += load(a + j) * load(b + j);
    dots[i] = sum.sum();
  }
}

}  // namespace

const Voting voting = {standardise,
                       gather,
                       add_picked_gram,
                       add_lower,
                       residuals_to_excess_losses,
                       transpose_losses,
                       subtract_row_minima,
                       add_rows,
                       row_dots};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
