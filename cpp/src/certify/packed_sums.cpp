// Estimates the Rademacher complexity of a class of voters: how well its best voter can match
// random signs.
//
// For each draw of signs σ and each voter, this needs Σ σᵢ·vᵢ, where vᵢ = ±1 says whether the voter
// is right on row i. With both held as bits, the sum is the number of rows less twice the number of
// bits that differ, which is an XOR and a population count. kernels/agreement.hpp describes the
// layout.
//
// Rows are taken a chunk at a time, and voters a slice at a time. A chunk's signs depend only on
// the seed and the chunk's number, so every slice sees the same signs on any number of threads.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "certify/ballots.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"

namespace leaveout::certify {
namespace {

using kernels::kTileLines;
using kernels::kTileVoters;
using kernels::kTileWords;

// One worker's counts over the chunks that it took, for one slice of the voters.
class SliceCounts {
 public:
  explicit SliceCounts(Index voters)
      : tiles_(core::ceil_div(voters, kTileVoters)),
        bits_(tiles_ * kTileLines * kTileWords),
        line_(tiles_ * kTileVoters),
        signs_(kSignDraws * kTileLines),
        counts_(kSignDraws * tiles_ * kTileVoters) {}

  template <class Label>
  void add(View<const Label> votes, std::span<const Label> labels, Index step, std::uint64_t seed,
           Index chunk) {
    const Index first = chunk * kChunkRows;
    const Index rows = std::min(kChunkRows, votes.rows - first);
    const Index steps = core::ceil_div(rows, 8 * kernels::kLinesPerStep);
    const Index lines = steps * kernels::kLinesPerStep;
    const auto pack = Ballots<Label>::loops().pack;
    std::array<std::uint8_t, kTileLines> present{};
    for (Index l = 0; l < lines; ++l) {
      const Index count = std::clamp<Index>(rows - 8 * l, 0, 8);
      const Index row = count > 0 ? first + 8 * l : first;
      std::array<Label, 8> truth{};
      for (Index r = 0; r < count; ++r) truth[r] = labels[(row + r) * step];
      pack(&votes(row, 0), votes.stride, truth.data(), count, votes.cols, line_.data());
      for (Index t = 0; t < tiles_; ++t) {
        std::memcpy(&bits_[(t * kTileLines + l) * kTileWords], &line_[t * kTileVoters],
                    kTileVoters);
      }
      present[l] = (1 << count) - 1;
    }
    draw_signs(seed, chunk, signs_);
    compare(present, steps);
  }

  // The rows on which a voter's being right differs from the sign.
  Index differences(Index draw, Index voter) const {
    return counts_[(voter / kTileVoters * kSignDraws + draw) * kTileVoters + voter % kTileVoters];
  }

 private:
  // `present` has a bit for each row that exists. It clears the signs of the padding rows.
  void compare(const std::array<std::uint8_t, kTileLines>& present, Index steps) {
    // A tile and the signs of this many draws fit in the first-level cache together.
    constexpr Index kGroup = 10;
    static_assert(kSignDraws % kGroup == 0);
    const auto count_differences = kernels::agreement().count_differences;
    std::array<std::uint64_t, kGroup * kTileLines> repeated{};
    for (Index draw = 0; draw < kSignDraws; draw += kGroup) {
      for (Index i = 0; i < kGroup * kTileLines; ++i) {
        // The multiplication copies the byte into all eight bytes of a word.
        repeated[i] = (signs_[draw * kTileLines + i] & present[i % kTileLines]) * (~0ULL / 255);
      }
      for (Index t = 0; t < tiles_; ++t) {
        for (Index d = 0; d < kGroup; ++d) {
          count_differences(&bits_[t * kTileLines * kTileWords], &repeated[d * kTileLines], steps,
                            &counts_[(t * kSignDraws + draw + d) * kTileVoters]);
        }
      }
    }
  }

  Index tiles_;
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint8_t> line_;
  std::vector<std::uint8_t> signs_;
  std::vector<std::uint32_t> counts_;
};

}  // namespace

void draw_signs(std::uint64_t seed, Index chunk, std::span<std::uint8_t> signs) {
  core::Random random(seed, chunk);
  for (Index i = 0; i < std::ssize(signs); i += 8) {
    const std::uint64_t word = random.bits();
    for (Index b = 0; b < 8; ++b) signs[i + b] = static_cast<std::uint8_t>(word >> 8 * b);
  }
}

template <class Label>
double rademacher_complexity(const Ballots<Label>& ballots, Index step, Index count,
                             std::uint64_t seed, const Execution& execution) {
  constexpr Index kSliceVoters = 8 * kTileVoters;
  core::require_count("the number of blocks", count, 1, 4'000'000'000);
  const View<const Label> all = ballots.votes;
  const Index chunks = core::ceil_div(count, kChunkRows);
  std::vector<Index> largest(kSignDraws);
  for (Index first = 0; first < all.cols; first += kSliceVoters) {
    const View<const Label> slice(all.data + first, count, std::min(kSliceVoters, all.cols - first),
                                  all.stride * step);
    std::vector<SliceCounts> workers;
    while (std::ssize(workers) < std::min<Index>(core::worker_count(execution), chunks)) {
      workers.emplace_back(slice.cols);
    }
    const auto add_chunk = [&](Index chunk, int worker) {
      workers[worker].add(slice, ballots.labels, step, seed, chunk);
    };
    core::parallel_for(execution, chunks, add_chunk, "Rademacher sums");
    for (Index draw = 0; draw < kSignDraws; ++draw) {
      for (Index voter = 0; voter < slice.cols; ++voter) {
        Index sum = count;
        for (const SliceCounts& worker : workers) sum -= 2 * worker.differences(draw, voter);
        largest[draw] = std::max(largest[draw], std::abs(sum));
      }
    }
  }
  return std::accumulate(largest.begin(), largest.end(), 0.0) / (kSignDraws * count);
}

template double rademacher_complexity(const Ballots<std::int8_t>&, Index, Index, std::uint64_t,
                                      const Execution&);
template double rademacher_complexity(const Ballots<std::int32_t>&, Index, Index, std::uint64_t,
                                      const Execution&);

}  // namespace leaveout::certify
