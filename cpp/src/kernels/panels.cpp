#include "kernels/panels.hpp"

#include <cstdint>
#include <cstring>

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr int kPacks = kPanel / kLanes;
constexpr double kHuge = 1e308;

// Eigen has no public call that transposes within registers.
namespace packets = Eigen::internal;
using Native = packets::packet_traits<double>::type;
constexpr int kSide = packets::packet_traits<double>::size;
using Square = packets::PacketBlock<Native, kSide>;

void load_rows(const double* const* rows, Index depth, double* panel) {
  for (Index j = 0; j < kPanel; j += kSide) {
    Index k = 0;
    for (; k + kSide <= depth; k += kSide) {
      Square square;
      for (int s = 0; s < kSide; ++s) square.packet[s] = packets::ploadu<Native>(rows[j + s] + k);
      packets::ptranspose(square);
      for (int s = 0; s < kSide; ++s)
        packets::pstoreu(panel + (k + s) * kPanel + j, square.packet[s]);
    }
    for (; k < depth; ++k) {
      for (int s = 0; s < kSide; ++s) panel[k * kPanel + j + s] = rows[j + s][k];
    }
  }
}

void store_rows(const double* panel, Index depth, const double* factors, double* const* rows) {
  for (Index j = 0; j < kPanel; j += kSide) {
    const Native factor = packets::ploadu<Native>(factors + j);
    Index k = 0;
    for (; k + kSide <= depth; k += kSide) {
      Square square;
      for (int s = 0; s < kSide; ++s) {
        square.packet[s] =
            packets::pmul(factor, packets::ploadu<Native>(panel + (k + s) * kPanel + j));
      }
      packets::ptranspose(square);
      for (int s = 0; s < kSide; ++s) packets::pstoreu(rows[j + s] + k, square.packet[s]);
    }
    for (; k < depth; ++k) {
      for (int s = 0; s < kSide; ++s) rows[j + s][k] = factors[j + s] * panel[k * kPanel + j + s];
    }
  }
}

// Writes value(load_at) to each place of `out`, and returns whether all of them are finite.
template <class Value>
EIGEN_ALWAYS_INLINE bool write_finite(Index size, double* out, const Value& value) {
  // Zero times a value is zero, unless the value is infinite or NaN.
  Pack zeros = Pack::Zero();
  Index k = 0;
  for (; k + kLanes <= size; k += kLanes) {
    const Pack values = value([k](const double* source) { return load(source + k); });
    store(out + k, values);
    zeros += 0.0 * values;
  }
  double zero = zeros.sum();
  for (; k < size; ++k)
    zero += 0.0 * (out[k] = value([k](const double* source) { return source[k]; }));
  return zero == 0;
}

bool subtract(const double* a, const double* b, Index size, double* out) {
  return write_finite(size, out, [=](const auto& at) -> decltype(at(a)) { return at(a) - at(b); });
}

bool standardize(const double* a, const double* center, const double* scale, const double* b,
                 Index size, double* out) {
  return write_finite(size, out, [=](const auto& at) -> decltype(at(a)) {
    return (at(a) - at(center)) / at(scale) - at(b);
  });
}

void squared_distances(const double* points, Index rows, Index depth, const double* panel,
                       double* out) {
  for (Index i = 0; i < rows; ++i) {
    Pack sums[kPacks];
    for (Pack& sum : sums) sum.setZero();
    for (Index k = 0; k < depth; ++k) {
      const double coordinate = points[i * depth + k];
      for (int p = 0; p < kPacks; ++p) {
        sums[p] += (load(panel + k * kPanel + p * kLanes) - coordinate).square();
      }
    }
    for (int p = 0; p < kPacks; ++p) store(out + i * kPanel + p * kLanes, sums[p]);
  }
}

double box_distance(const double* point, const double* box, Index depth) {
  Pack sums = Pack::Zero();
  Index k = 0;
  for (; k + kLanes <= depth; k += kLanes) {
    const Pack value = load(point + k);
    sums += (value.max(load(box + k)).min(load(box + depth + k)) - value).square();
  }
  double sum = sums.sum();
  for (; k < depth; ++k) {
    const double raised = point[k] > box[k] ? point[k] : box[k];
    const double gap = (raised < box[depth + k] ? raised : box[depth + k]) - point[k];
    sum += gap * gap;
  }
  return sum;
}

using Line = Eigen::Array<double, kPanel, 1>;

// exp(x) for x from −700 to 0, in a third of the time that Eigen takes for any x. With x = k·ln 2 +
// f for a whole k, it is 2ᵏ times the Taylor series of exp(f).
EIGEN_ALWAYS_INLINE Line decay_of(const Line& x) {
  // Adding this rounds a number to a whole one, which then stands in the lowest bits.
  constexpr double kRounder = 0x1.8p52;
  // The first part of ln 2 has so few digits that its product with k is exact.
  constexpr double kLogTwoHigh = 0x1.62e42feep-1;
  constexpr double kLogTwoLow = 0x1.a39ef35793c76p-33;
  constexpr int kTerms = 13;
  constexpr double kInverseFactorials[kTerms] = {1.0 / 479001600,
                                                 1.0 / 39916800,
                                                 1.0 / 3628800,
                                                 1.0 / 362880,
                                                 1.0 / 40320,
                                                 1.0 / 5040,
                                                 1.0 / 720,
                                                 1.0 / 120,
                                                 1.0 / 24,
                                                 1.0 / 6,
                                                 1.0 / 2,
                                                 1,
                                                 1};
  Line result;
  for (int lane = 0; lane < kPanel; ++lane) {
    const double rounded = x.data()[lane] * 1.4426950408889634 + kRounder;
    const double k = rounded - kRounder;
    const double f = x.data()[lane] - k * kLogTwoHigh - k * kLogTwoLow;
    double series = kInverseFactorials[0];
    for (int term = 1; term < kTerms; ++term) series = series * f + kInverseFactorials[term];
    std::uint64_t bits = 0;
    std::memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 1023) << 52;
    double power_of_two = 0;
    std::memcpy(&power_of_two, &bits, sizeof bits);
    result.data()[lane] = series * power_of_two;
  }
  return result;
}

void radial(bool matern, double rough_weight, const double* squares, Index size, double* smooth,
            double* rough, double* slope) {
  using Output = Eigen::Map<Line>;
  constexpr double kRootFive = 2.23606797749978969641;
  for (Index first = 0; first < size; first += kPanel) {
    // Capped where the kernel is below 1e-38, to keep clear of slow subnormal numbers.
    const Line square = Eigen::Map<const Line>(squares + first).min(matern ? 2000.0 : 180.0);
    const Line r = square.sqrt();
    const Line decay = decay_of(matern ? Line(-kRootFive * r) : Line(-0.5 * square));
    const Line linear = (1 + kRootFive * r) * decay;
    const Line value = matern ? Line(linear + (5.0 / 3) * square * decay) : decay;
    const Line spike = rough_weight > 0 ? decay_of(-4 * r) : Line(Line::Zero());
    if (rough == nullptr) {
      Output(smooth + first) = value + rough_weight * spike;
      continue;
    }
    Output(smooth + first) = value;
    Output(rough + first) = spike;
    // The rough part has no slope at r = 0, where r/(r² + tiny) gives 0.
    Output(slope + first) = (matern ? Line((5.0 / 3) * linear) : decay) +
                            4 * rough_weight * spike * r / (square + 1e-12);
  }
}

void make_ramps(const double* values, const double* weights, Index pairs, double* ramps) {
  for (Index first = 0; first < pairs; first += kLanes) {
    const Index count = pairs - first < kLanes ? pairs - first : kLanes;
    Pack value = Pack::Zero();
    for (Index k = 0; k < count; ++k) value[k] = values[first + k];
    // Capped so that no product overflows or turns subnormal.
    const Pack up = (0.5 * value.min(600.0).max(-600.0)).exp();
    const Pack down = up.inverse();
    for (Index k = 0; k < count; ++k) {
      ramps[first + k] = weights[first + k] * up[k];
      ramps[pairs + first + k] = down[k];
    }
  }
}

EIGEN_ALWAYS_INLINE Pack overlap(const double* point, Index pairs, Index k, const double* lanes) {
  return load(lanes + k * kPanel).min(point[k]) *
         load(lanes + (pairs + k) * kPanel).min(point[pairs + k]);
}

void add_overlaps(const double* points, Index rows, Index pairs, const double* panel, double* out) {
  for (Index i = 0; i < rows; ++i) {
    Pack sums[kPacks];
    for (int p = 0; p < kPacks; ++p) sums[p] = load(out + i * kPanel + p * kLanes);
    for (Index k = 0; k < pairs; ++k) {
      for (int p = 0; p < kPacks; ++p) {
        sums[p] += overlap(points + 2 * i * pairs, pairs, k, panel + p * kLanes);
      }
    }
    for (int p = 0; p < kPacks; ++p) store(out + i * kPanel + p * kLanes, sums[p]);
  }
}

void sum_overlaps(const double* points, Index rows, Index pairs, const double* panel,
                  const double* factors, double* out) {
  for (Index k = 0; k < pairs; ++k) {
    Pack sums[kPacks];
    for (Pack& sum : sums) sum.setZero();
    for (Index i = 0; i < rows; ++i) {
      for (int p = 0; p < kPacks; ++p) {
        sums[p] += load(factors + i * kPanel + p * kLanes) *
                   overlap(points + 2 * i * pairs, pairs, k, panel + p * kLanes);
      }
    }
    for (const Pack& sum : sums) out[k] += sum.sum();
  }
}

void squared_norms(const double* panel, Index depth, double* out) {
  Pack sums[kPacks];
  for (Pack& sum : sums) sum.setZero();
  for (Index k = 0; k < depth; ++k) {
    for (int p = 0; p < kPacks; ++p) sums[p] += load(panel + k * kPanel + p * kLanes).square();
  }
  for (int p = 0; p < kPacks; ++p) store(out + p * kLanes, sums[p]);
}

// For each lane, the value of 0-based rank `rank`, or −1 if this shortcut fails. It uses only min
// and max, so all lanes run together, and it relies on the values being nearly sorted.
//
// A sorted window starts with the seven values around position `rank`. Each earlier value within
// max_offset is merged into it, and the smallest leaves; each later one is merged, and the largest
// leaves. Values further off count as having left on their own side. Exactly `rank` values are then
// before the window's middle. If none of them is above it, and none of the others below it, the
// middle is the answer.
void select_near(const double* values, Index size, Index rank, Index max_offset, double* out) {
  constexpr int kHalf = 3;
  constexpr int kWindow = 2 * kHalf + 1;
  const auto at = [&](Index i) { return load(values + i * kPanel); };
  Pack window[kWindow];
  for (int w = 0; w < kWindow; ++w) {
    const Index i = rank - kHalf + w;
    Pack value = i < 0 ? Pack::Constant(-1) : i >= size ? Pack::Constant(kHuge) : at(i);
    for (int before = 0; before < w; ++before) {
      const Pack smaller = window[before].min(value);
      value = window[before].max(value);
      window[before] = smaller;
    }
    window[w] = value;
  }
  Pack most_below = Pack::Constant(-1);
  Pack least_above = Pack::Constant(kHuge);
  for (Index step = kHalf + 1; step <= max_offset; ++step) {
    if (rank - step >= 0) {
      const Pack value = at(rank - step);
      most_below = most_below.max(value.min(window[0]));
      for (int w = 0; w + 1 < kWindow; ++w) window[w] = window[w].max(value.min(window[w + 1]));
      window[kWindow - 1] = window[kWindow - 1].max(value);
    }
    if (rank + step < size) {
      const Pack value = at(rank + step);
      least_above = least_above.min(value.max(window[kWindow - 1]));
      for (int w = kWindow - 1; w > 0; --w) window[w] = window[w].min(value.max(window[w - 1]));
      window[0] = window[0].min(value);
    }
  }
  for (Index i = 0; i < rank - max_offset; ++i) most_below = most_below.max(at(i));
  for (Index i = rank + max_offset + 1; i < size; ++i) least_above = least_above.min(at(i));
  const Pack middle = window[kHalf];
  for (int lane = 0; lane < kLanes; ++lane) {
    const bool found = most_below[lane] <= middle[lane] && middle[lane] <= least_above[lane];
    out[lane] = found && middle[lane] < kHuge ? middle[lane] : -1;
  }
}

// a and b, as s/f − δ and (δ·f − s)·f. Of f and 1/f, the smaller comes from a division, because the
// digits that √(1 + ρ²) − |ρ| loses could decide a value near δ.
EIGEN_ALWAYS_INLINE void shifted_ends(const Pack& rho, const Pack& root, double s, double shift,
                                      Pack& a, Pack& b) {
  const Pack lesser = (root + rho.abs()).inverse();
  const Pack twice = 2 * rho;
  const Pack f = lesser + twice.max(0.0);
  a = s * (lesser - twice.min(0.0)) - shift;
  b = (shift * f - s) * f;
}

void select_ends(double* rho, const double* s, double shift, Index size, Index rank,
                 double* scratch, double* below, double* above) {
  for (Index i = 0; i < size; ++i) {
    for (Index at = i * kPanel; at < (i + 1) * kPanel; at += kLanes) {
      const Pack value = load(rho + at);
      const Pack root = (1 + value.square()).sqrt();
      Pack a = s[i] * (root - value);
      Pack b = -s[i] * (root + value);
      if (shift != 0) shifted_ends(value, root, s[i], shift, a, b);
      // Rounding can put both on one side of 0.
      store(rho + at, (-a.min(b)).max(0.0));
      store(scratch + at, a.max(b).max(0.0));
    }
  }
  // A value seldom lies more than about √size places from its sorted position.
  Index max_offset = 6;
  while ((max_offset - 5) * (max_offset - 5) < 2 * size) ++max_offset;
  for (Index lane = 0; lane < kPanel; lane += kLanes) {
    select_near(rho + lane, size, rank, max_offset, below + lane);
    select_near(scratch + lane, size, rank, max_offset, above + lane);
  }
}

}  // namespace

const Panels panels = {load_rows,         store_rows,   subtract,      standardize,
                       squared_distances, box_distance, radial,        make_ramps,
                       add_overlaps,      sum_overlaps, squared_norms, select_ends};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
