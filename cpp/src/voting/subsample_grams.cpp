// Forms the Gram matrices of many overlapping subsamples in one pass over the rows.
//
// Done one by one, a row's outer product would be computed again for every subsample that holds it.
// So subsamples are taken in groups of five. A block's rows fall into 32 buckets by which of the
// five hold them, and each bucket's Gram matrix is formed once and added to all of its subsamples.
//
// Votes are too small to share rows. But each of theirs is a slow fetch from memory, so they may
// join the pass and take their rows from the block that is at hand.
//
// The order of the additions must not depend on the number of threads, so the work is divided by
// the size of the problem alone:
//
//   span    A run of consecutive rows, made of whole blocks.
//   stripe  One set of running sums. Spans are dealt to the stripes in turn, and the stripes are
//           added up in order at the end.
//   wave    One span for each stripe. These run in parallel.
#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "kernels/tiles.hpp"
#include "kernels/voting.hpp"
#include "voting/ballot.hpp"
#include "voting/bits.hpp"
#include "voting/design.hpp"

namespace leaveout::voting {
namespace {

constexpr Index kGroup = 5;
constexpr Index kBuckets = 1 << kGroup;
constexpr Index kBlockRows = 2048;
// Buckets a multiple of 4,096 bytes apart would evict each other from the cache.
constexpr Index kBucketSkew = 32;
constexpr Index kChunkRows = 128;
constexpr Index kMostStripes = 16;
// With wider rows, one task is too long to wait for when the call is cancelled.
constexpr Index kWidthToPoll = 256;
// Wider rows are read so many times that it pays to gather them first.
constexpr Index kWidthToPick = 24;

// For each value of a byte, the word whose k-th byte in memory is that value's k-th bit.
constexpr std::array<Word, 256> kBitsAsBytes = [] {
  std::array<Word, 256> words{};
  for (Index value = 0; value < 256; ++value) {
    std::array<std::uint8_t, 8> bytes{};
    for (Index k = 0; k < 8; ++k) bytes[k] = value >> k & 1;
    words[value] = std::bit_cast<Word>(bytes);
  }
  return words;
}();

// A vote's rows, as places within their blocks.
class RowsByBlock {
 public:
  RowsByBlock() = default;
  RowsByBlock(Rows rows, Index n_rows)
      : places_(rows.size()), starts_(core::ceil_div(n_rows, kBlockRows) + 1) {
    for (std::size_t k = 0; k < rows.size(); ++k) {
      places_[k] = static_cast<std::uint16_t>(rows[k] % kBlockRows);
      starts_[rows[k] / kBlockRows + 1] = static_cast<std::uint32_t>(k + 1);
    }
    // A block without rows ends where the one before it does.
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin(), std::ranges::max);
  }

  std::span<const std::uint16_t> in(Index block) const {
    return {places_.data() + starts_[block], places_.data() + starts_[block + 1]};
  }

 private:
  std::vector<std::uint16_t> places_;
  std::vector<std::uint32_t> starts_;
};

// One worker's buffers.
class Accumulator {
 public:
  explicit Accumulator(const Design& design)
      : design_(design),
        capacity_(std::min(kBlockRows, design.n_rows()) + kBucketSkew),
        block_(capacity_, design.width()),
        chunk_(kChunkRows, design.width()),
        gram_(design.width(), design.width()),
        buckets_(kBuckets * capacity_) {}

  void load(Index first, Index count) {
    design_.write_block(first, count, block_.data());
    first_word_ = first / kWordBits;
    words_ = core::ceil_div(count, kWordBits);
  }

  // Adds the loaded rows to `grams`, which has a row for each subsample of the group.
  void add(std::span<const Bits> group, View<double> grams, const Execution& execution) {
    const std::array<Index, kBuckets> sizes = sort_into_buckets(group);
    for (Index pattern = 1; pattern < kBuckets; ++pattern) {
      if (sizes[pattern] == 0) continue;
      if (design_.width() > kWidthToPoll) core::checkpoint(execution);
      std::array<double*, kGroup> sums{};
      Index n_sums = 0;
      for (Index j = 0; j < grams.rows; ++j) {
        sums[n_sums] = &grams(j, 0);
        n_sums += pattern >> j & 1;
      }
      add_bucket({&buckets_[pattern * capacity_], static_cast<std::size_t>(sizes[pattern])},
                 std::span(sums).first(n_sums));
    }
  }

  // The same for votes.
  void add(std::span<const RowsByBlock> votes, View<double> grams) {
    for (Index vote = 0; vote < grams.rows; ++vote) {
      double* const sum = &grams(vote, 0);
      add_bucket(votes[vote].in(first_word_ * kWordBits / kBlockRows), {&sum, 1});
    }
  }

 private:
  void add_bucket(std::span<const std::uint16_t> rows, std::span<double* const> sums) {
    const kernels::Voting& kernel = kernels::voting();
    const Index cols = design_.size();
    const Index width = design_.width();
    const Index count = std::ssize(rows);
    if (width <= kWidthToPick && count <= kChunkRows) {
      kernel.add_picked_gram(block_.data(), cols, width, rows.data(), count, sums.data(),
                             std::ssize(sums));
      return;
    }
    double* const gram = gram_.data();
    std::fill_n(gram, width * width, 0.0);
    for (Index done = 0; done < count; done += kChunkRows) {
      const Index size = std::min(kChunkRows, count - done);
      if (width <= kWidthToPick) {
        kernel.add_picked_gram(block_.data(), cols, width, &rows[done], size, &gram, 1);
      } else {
        kernel.gather(block_.data(), width, &rows[done], size, chunk_.data());
        kernels::tiles().add_gram(chunk_.data(), size, cols, width, gram, {});
      }
    }
    for (double* sum : sums) kernel.add_lower(gram, width, sum);
  }

  std::array<Index, kBuckets> sort_into_buckets(std::span<const Bits> group) {
    // Bit j of a row's pattern says whether subsample j holds it. Eight rows are done at once.
    std::array<std::uint8_t, kBlockRows> patterns;  // NOLINT(*-member-init): written before use.
    std::array<Word, kBlockRows / kWordBits> in_any{};
    for (Index word = 0; word < words_; ++word) {
      std::array<Word, 8> eights{};
      for (Index j = 0; j < std::ssize(group); ++j) {
        const Word members = group[j][first_word_ + word];
        in_any[word] |= members;
        for (Index k = 0; k < 8; ++k) eights[k] |= kBitsAsBytes[members >> 8 * k & 0xff] << j;
      }
      std::memcpy(&patterns[word * kWordBits], eights.data(), kWordBits);
    }
    std::array<std::uint16_t*, kBuckets> ends{};
    for (Index pattern = 0; pattern < kBuckets; ++pattern) {
      ends[pattern] = &buckets_[pattern * capacity_];
    }
    // Rows are placed four at a time, all loads before any store to a bucket, since a load may have
    // to wait for the addresses of earlier stores. Bucket 0 takes the spare turns, and is not read.
    constexpr Index kTurns = 4;
    for (Index word = 0; word < words_; ++word) {
      for (Word rest = in_any[word]; rest != 0;) {
        std::array<Index, kTurns> rows{};
        std::array<Index, kTurns> chosen{};
        std::array<std::uint16_t*, kTurns> places{};
        for (Index k = 0; k < kTurns; ++k, rest &= rest - 1) {
          rows[k] = word * kWordBits + std::countr_zero(rest | Word{1} << 63);
          chosen[k] = patterns[rows[k]] & -Index{rest != 0};
        }
        for (Index k = 0; k < kTurns; ++k) places[k] = ends[chosen[k]]++;
        for (Index k = 0; k < kTurns; ++k) *places[k] = static_cast<std::uint16_t>(rows[k]);
      }
    }
    std::array<Index, kBuckets> sizes{};
    for (Index pattern = 0; pattern < kBuckets; ++pattern) {
      sizes[pattern] = ends[pattern] - &buckets_[pattern * capacity_];
    }
    return sizes;
  }

  const Design& design_;
  Index capacity_;
  Matrix block_;
  Matrix chunk_;
  Matrix gram_;
  std::vector<std::uint16_t> buckets_;
  Index first_word_ = 0;
  Index words_ = 0;
};

}  // namespace

bool votes_can_join_pass(const Design& design, const RovePlan& plan) {
  // Each vote has its sums in every stripe, and pays for every block, even an empty one.
  constexpr Index kMostSums = 1 << 17;
  constexpr Index kLeastRowsInBlock = 4;
  const Index n_votes = count_all_votes(plan);
  if (n_votes == 0 || n_votes * design.width() * design.width() > kMostSums) return false;
  return design.width() <= kWidthToPick &&
         plan.votes().sizes()[0] * kBlockRows >= kLeastRowsInBlock * design.n_rows();
}

Matrix subsample_grams(const Design& design, const Subsamples& subsamples,
                       const Execution& execution, const RovePlan* joining) {
  const Index n_rows = design.n_rows();
  const Index count = subsamples.count();
  const Index area = design.width() * design.width();
  const Index groups = core::ceil_div(count, kGroup);
  const Index span = kBlockRows * std::clamp<Index>((1 << 17) / (count * area), 1, 16);
  const Index affordable = std::clamp<Index>((1 << 21) / (count * area), 1, kMostStripes);
  const Index stripes = std::min(affordable, core::ceil_div(n_rows, span));
  // If memory allows only a few stripes, each span is shared out further, one task for each group.
  const Index parts = affordable < kMostStripes ? groups : 1;
  const Index workers = std::min<Index>(core::worker_count(execution), stripes * parts);
  const Index scratch = workers * (area + kBlockRows * design.width());
  const Index words = count * (stripes * area + n_rows / kWordBits) + scratch;
  core::require_memory(8.0 * static_cast<double>(words), "least squares on every subsample",
                       "use fewer columns or candidates");

  std::vector<Bits> members(count);
  core::parallel_blocks(execution, count, core::ceil_div(1 << 20, n_rows),
                        [&](Index begin, Index end, int) {
                          for (Index j = begin; j < end; ++j) members[j] = subsamples.members(j);
                        });
  std::vector<RowsByBlock> votes(joining != nullptr ? count_all_votes(*joining) : 0);
  core::parallel_blocks(execution, std::ssize(votes), core::ceil_div(1 << 20, n_rows),
                        [&](Index begin, Index end, int) {
                          for (Index k = begin; k < end; ++k)
                            votes[k] = {rows_of_vote(*joining, k), n_rows};
                        });
  const Index n_sums = count + std::ssize(votes);
  std::vector<Matrix> sums;
  sums.reserve(stripes);
  for (Index stripe = 0; stripe < stripes; ++stripe) {
    // Clearing gigabytes takes seconds, so it too can be cancelled.
    Matrix& sum = sums.emplace_back(Matrix::uninitialized(n_sums, area));
    core::parallel_blocks(execution, n_sums, core::ceil_div(1 << 22, area),
                          [&](Index begin, Index end, int) {
                            std::fill_n(&sum(begin, 0), (end - begin) * area, 0.0);
                          });
  }
  std::vector<Accumulator> accumulators;
  while (std::ssize(accumulators) < workers) accumulators.emplace_back(design);

  for (Index wave = 0; wave < n_rows; wave += stripes * span) {
    core::checkpoint(execution, "fitting", wave, n_rows);
    const Index busy = std::min(stripes, core::ceil_div(n_rows - wave, span));
    const auto add_span = [&](Index task, int worker, const Execution& inner) {
      const Index stripe = task / parts;
      const Index end = std::min(n_rows, wave + (stripe + 1) * span);
      for (Index first = wave + stripe * span; first < end; first += kBlockRows) {
        accumulators[worker].load(first, std::min(kBlockRows, end - first));
        for (Index group = task % parts; group < groups; group += parts) {
          const Index size = std::min(kGroup, count - group * kGroup);
          accumulators[worker].add(std::span(members).subspan(group * kGroup, size),
                                   sums[stripe].view().middle_rows(group * kGroup, size), inner);
        }
        if (task % parts == 0)
          accumulators[worker].add(votes,
                                   sums[stripe].view().middle_rows(count, std::ssize(votes)));
      }
    };
    core::parallel_polling(execution, busy * parts, add_span, {});
  }
  core::checkpoint(execution, "fitting", n_rows, n_rows);
  for (Index stripe = 1; stripe < stripes; ++stripe) {
    for (Index j = 0; j < n_sums; ++j) {
      kernels::voting().add_lower(&sums[stripe](j, 0), design.width(), &sums[0](j, 0));
    }
  }
  return std::move(sums[0]);
}

}  // namespace leaveout::voting
