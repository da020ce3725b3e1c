// Counts listed candidates' votes for each label in nested sets, as a Ballot takes them.
//
// The plain way walks through the sets' members for one row at a time. With few labels, a packed
// way counts eight rows at once. For each label it gives every candidate a mark: a byte whose bit r
// says whether the candidate votes for that label on row r. A table spreads those bits over the
// bytes of a word, so that one addition updates all eight counts. The last label gets the votes
// that are left.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "core/checks.hpp"
#include "kernels/labels.hpp"
#include "leaveout/levelset/sets.hpp"

namespace leaveout::levelset {

// Every vote lies in [first, first + count).
struct LabelSpan {
  std::int64_t first;
  Index count;
};

// One worker's counter. visit(row, counts, labels) gets a column of counts for each of `labels`,
// which ascend.
template <class Vote>
class VoteCounter {
 public:
  VoteCounter(View<const Vote> votes, const LevelSets& sets, LabelSpan span)
      : votes_(votes), sets_(sets), span_(span), shells_(std::ssize(sets.sizes)) {}

  template <class Visit>
  void count(Index begin, Index end, const Visit& visit) {
    // For each label but the last, the packed way scans whole rows and looks up every member. It is
    // used where that is estimated to cost less than the plain way.
    const Index members = std::ssize(sets_.members);
    const Index scan = votes_.cols * static_cast<Index>(sizeof(Vote)) / 16;
    if (span_.count <= 16 && (span_.count - 1) * (scan + members / 8) < 2 * members) {
      for (; begin + kPacked <= end; begin += kPacked) {
        count_packed(begin);
        for (Index r = 0; r < kPacked; ++r) visit(begin + r, table(r), labels_);
      }
    }
    for (; begin < end; ++begin) {
      count_row(begin);
      visit(begin, table(0), labels_);
    }
  }

 private:
  static constexpr Index kPacked = 8;
  // Bit r of the index becomes byte r of the value, so one addition counts for eight rows.
  static constexpr auto kBitsToBytes = [] {
    std::array<std::uint64_t, 256> spread{};
    for (std::uint64_t bits = 0; bits < 256; ++bits) {
      for (int r = 0; r < kPacked; ++r) spread[bits] |= (bits >> r & 1) << (8 * r);
    }
    return spread;
  }();

  View<Index> table(Index r) {
    const Index labels = std::ssize(labels_);
    return {counts_.data() + r * shells_ * labels, shells_, labels};
  }

  void count_packed(Index first) {
    const Index last = span_.count - 1;
    labels_.resize(span_.count);
    for (Index c = 0; c <= last; ++c) labels_[c] = span_.first + c;
    marks_.resize(votes_.cols);
    counts_.resize(kPacked * shells_ * span_.count);
    packed_.resize(shells_ * kPacked);
    const Index shells = shells_;
    const Index* const sizes = sets_.sizes.data();
    for (Index r = 0; r < kPacked; ++r) {
      const View<Index> counts = table(r);
      for (Index s = 0; s < shells; ++s) counts(s, last) = sizes[s];
    }
    const kernels::LabelLoops<Vote>& loops = kernels::labels();
    for (Index c = 0; c < last; ++c) {
      loops.mark(votes_.row(first).data(), votes_.stride, votes_.cols,
                 static_cast<Vote>(labels_[c]), marks_.data());
      add_up_marks();
      for (Index r = 0; r < kPacked; ++r) {
        const View<Index> counts = table(r);
        for (Index s = 0; s < shells; ++s) {
          const Index votes = packed_[s * kPacked + r];
          counts(s, c) = votes;
          counts(s, last) -= votes;
        }
      }
    }
  }

  // Element (s, r) of packed_ becomes the number of marks for row r up to shell s.
  void add_up_marks() {
    const Index* const members = sets_.members.data();
    const std::uint8_t* const marks = marks_.data();
    std::array<Index, kPacked> running{};
    Index* shell = packed_.data();
    Index m = 0;
    for (const Index size : sets_.sizes) {
      while (m < size) {
        std::uint64_t bytes = 0;
        // A byte can count no further than 255.
        const Index stop = std::min(m + 255, size);
        for (; m + 4 <= stop; m += 4) {
          for (Index k = m; k < m + 4; ++k) bytes += kBitsToBytes[marks[members[k]]];
        }
        for (; m < stop; ++m) bytes += kBitsToBytes[marks[members[m]]];
        for (int r = 0; r < kPacked; ++r) running[r] += bytes >> (8 * r) & 255;
      }
      for (const Index votes : running) *shell++ = votes;
    }
  }

  // Only the labels that get a vote on this row get a column.
  void count_row(Index row) {
    const Vote* const votes = votes_.row(row).data();
    columns_.resize(span_.count, -1);
    labels_.clear();
    for (const Index member : sets_.members) {
      int& column = columns_[votes[member] - span_.first];
      if (column >= 0) continue;
      column = 0;
      labels_.push_back(votes[member]);
    }
    std::ranges::sort(labels_);
    for (int c = 0; c < std::ssize(labels_); ++c) columns_[labels_[c] - span_.first] = c;
    core::require_memory(8.0 * shells_ * labels_.size(), "counting votes", "use fewer tolerances");
    counts_.assign(shells_ * labels_.size(), 0);
    const View<Index> counts = table(0);
    for (Index s = 0, m = 0; s < shells_; ++s) {
      if (s > 0) std::ranges::copy(counts.row(s - 1), counts.row(s).begin());
      for (const Index stop = sets_.sizes[s]; m < stop; ++m) {
        ++counts(s, columns_[votes[sets_.members[m]] - span_.first]);
      }
    }
    for (const std::int64_t label : labels_) columns_[label - span_.first] = -1;
  }

  View<const Vote> votes_;
  const LevelSets& sets_;
  LabelSpan span_;
  Index shells_;
  std::vector<std::int64_t> labels_;
  std::vector<Index> counts_, packed_;
  std::vector<std::uint8_t> marks_;
  std::vector<int> columns_;
};

}  // namespace leaveout::levelset
