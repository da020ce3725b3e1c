#include "kernels/panels.hpp"

#include <cstdint>
#include <cstring>

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr int kPacks = kPanel / kLanes;

// Eigen has no public call that transposes within registers.
namespace packets = Eigen::internal;
using Native = packets::packet_traits<double>::type;
constexpr int kSide = packets::packet_traits<double>::size;
using Square = packets::PacketBlock<Native, kSide>;

// Where the next square of a row starts. The last may overlap the one before.
EIGEN_ALWAYS_INLINE Index square_at(Index next, Index depth) {
  return next + kSide > depth ? depth - kSide : next;
}

// Loads map(value, k), where the value is a double or a Native that starts at column k.
template <class T, class Map>
EIGEN_ALWAYS_INLINE void load_mapped(const double* const* rows, Index depth, T* panel,
                                     const Map& map) {
  if (depth < kSide) {
    for (Index k = 0; k < depth; ++k) {
      for (Index j = 0; j < kPanel; ++j) panel[k * kPanel + j] = static_cast<T>(map(rows[j][k], k));
    }
    return;
  }
  for (Index j = 0; j < kPanel; j += kSide) {
    const double* sources[kSide];
    for (int s = 0; s < kSide; ++s) sources[s] = rows[j + s];
    for (Index next = 0; next < depth; next += kSide) {
      const Index k = square_at(next, depth);
      Square square;
      for (int s = 0; s < kSide; ++s)
        square.packet[s] = map(packets::ploadu<Native>(sources[s] + k), k);
      packets::ptranspose(square);
      for (int s = 0; s < kSide; ++s) {
        double line[kSide];
        packets::pstoreu(line, square.packet[s]);
        for (int lane = 0; lane < kSide; ++lane)
          panel[(k + s) * kPanel + j + lane] = static_cast<T>(line[lane]);
      }
    }
  }
}

template <class T>
void load_rows(const double* const* rows, Index depth, T* panel) {
  load_mapped(rows, depth, panel, [](auto value, Index) { return value; });
}

void round_lanes(const double* panel, Index depth, const double* factors, float* out) {
  for (Index k = 0; k < depth; ++k) {
    for (Index j = 0; j < kPanel; ++j)
      out[k * kPanel + j] = static_cast<float>(factors[j] * panel[k * kPanel + j]);
  }
}

bool load_standardized(const double* const* rows, Index depth, const double* center,
                       const double* scale, const double* offset, double* panel) {
  if (scale == nullptr) {
    load_mapped(rows, depth, panel, [=]<class V>(V value, Index k) {
      return packets::psub(value, packets::ploadu<V>(offset + k));
    });
  } else {
    load_mapped(rows, depth, panel, [=]<class V>(V value, Index k) {
      const V centered = packets::psub(value, packets::ploadu<V>(center + k));
      return packets::psub(packets::pdiv(centered, packets::ploadu<V>(scale + k)),
                           packets::ploadu<V>(offset + k));
    });
  }
  // Zero times a value is zero, unless the value is infinite or NaN.
  Pack zeros[kPacks];
  for (Pack& zero : zeros) zero.setZero();
  for (Index k = 0; k < depth; ++k) {
    for (int p = 0; p < kPacks; ++p) zeros[p] += 0.0 * load(panel + k * kPanel + p * kLanes);
  }
  for (int p = 1; p < kPacks; ++p) zeros[0] += zeros[p];
  return zeros[0].sum() == 0;
}

void store_rows(const double* panel, Index depth, const double* factors, double* const* rows) {
  if (depth < kSide) {
    for (Index k = 0; k < depth; ++k) {
      for (Index j = 0; j < kPanel; ++j) rows[j][k] = factors[j] * panel[k * kPanel + j];
    }
    return;
  }
  for (Index j = 0; j < kPanel; j += kSide) {
    const Native factor = packets::ploadu<Native>(factors + j);
    double* targets[kSide];
    for (int s = 0; s < kSide; ++s) targets[s] = rows[j + s];
    for (Index next = 0; next < depth; next += kSide) {
      const Index k = square_at(next, depth);
      Square square;
      for (int s = 0; s < kSide; ++s) {
        square.packet[s] =
            packets::pmul(factor, packets::ploadu<Native>(panel + (k + s) * kPanel + j));
      }
      packets::ptranspose(square);
      for (int s = 0; s < kSide; ++s) packets::pstoreu(targets[s] + k, square.packet[s]);
    }
  }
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

}  // namespace

const Panels panels = {load_rows<double>, load_rows<float>,  round_lanes,  load_standardized,
                       store_rows,        squared_distances, box_distance, radial,
                       make_ramps,        add_overlaps,      sum_overlaps, squared_norms};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
