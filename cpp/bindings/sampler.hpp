// Copies subsamples of arrays straight from their bits. Memory bandwidth is the limit, so several
// subsamples share one reading of the arrays, and memory that has been given up is used again.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

#include "convert.hpp"
#include "leaveout/voting/subsamples.hpp"

namespace leaveout::bindings {

// One subsample's rows as bits, and where the next of them goes.
struct Destination {
  std::vector<std::uint64_t> members;
  char* next = nullptr;
};

// Calls copy(to, row) for each member of each destination.
inline void copy_members(const char* from, Index bytes, std::span<Destination> destinations,
                         const auto& copy) {
  for (Index word = 0; word < std::ssize(destinations[0].members); ++word) {
    for (Destination& destination : destinations) {
      char* to = destination.next;
      for (std::uint64_t rest = destination.members[word]; rest != 0; rest &= rest - 1) {
        copy(to, from + (word * 64 + std::countr_zero(rest)) * bytes);
        to += bytes;
      }
      destination.next = to;
    }
  }
}

// Rows are copied in pieces, of which the last may overlap. With kWhole a row is just one.
template <Index kPiece, bool kWhole = false>
void copy_in_pieces(const char* from, Index row_bytes, std::span<Destination> destinations) {
  const Index bytes = kWhole ? kPiece : row_bytes;
  copy_members(from, bytes, destinations, [bytes](char* to, const char* row) {
    for (Index k = 0; k + kPiece < bytes; k += kPiece) std::memcpy(to + k, row + k, kPiece);
    std::memcpy(to + bytes - kPiece, row + bytes - kPiece, kPiece);
  });
}

// For copies too large to stay in the cache. A plain store would first read the memory that it
// overwrites. The rows and their destinations are whole 8-byte words.
inline void copy_past_cache(const char* from, Index bytes, std::span<Destination> destinations) {
#if defined(__x86_64__) || defined(_M_X64)
  copy_members(from, bytes, destinations, [bytes](char* to, const char* row) {
    const auto stream_word = [&](Index k) {
      long long word = 0;
      std::memcpy(&word, row + k, sizeof word);
      _mm_stream_si64(reinterpret_cast<long long*>(to + k), word);
    };
    // Two words at once must start at a multiple of 16.
    Index k = reinterpret_cast<std::uintptr_t>(to) % 16;
    if (k > 0) stream_word(0);
    for (; k + 16 <= bytes; k += 16) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + k),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(row + k)));
    }
    if (k < bytes) stream_word(k);
  });
  _mm_sfence();
#else
  copy_in_pieces<8>(from, bytes, destinations);
#endif
}

class Sampler {
 public:
  Sampler(const voting::Subsamples& subsamples, std::vector<py::array> arrays)
      : subsamples_(subsamples), arrays_(std::move(arrays)) {}

  // A list of copies for each of `count` subsamples.
  std::vector<py::list> take(Index first, Index count) {
    core::require_count("count", count, 1, subsamples_.count());
    std::vector<Destination> destinations(count);
    for (Index k = 0; k < count; ++k) destinations[k].members = subsamples_.members(first + k);
    stores_.resize(std::max(stores_.size(), count * arrays_.size()));
    std::vector<py::list> taken(count);
    for (Index part = 0; part < std::ssize(arrays_); ++part) {
      const py::array& array = arrays_[part];
      core::require(array.ndim() > 0 && array.shape(0) == subsamples_.n_rows() &&
                        (array.flags() & py::array::c_style) != 0 &&
                        std::string_view("biuf").find(array.dtype().kind()) != std::string::npos,
                    "expected a C-ordered array of numbers with ", subsamples_.n_rows(), " rows");
      Index total_bytes = 0;
      for (Index k = 0; k < count; ++k) {
        py::array copy =
            blank(array, subsamples_.sizes()[first + k], stores_[k * arrays_.size() + part]);
        destinations[k].next = static_cast<char*>(copy.mutable_data());
        total_bytes += copy.nbytes();
        taken[k].append(copy);
      }
      const Index bytes = array.nbytes() / array.shape(0);
      const auto run = bytes >= 32 && bytes % 8 == 0 && total_bytes >= kCacheBytes ? copy_past_cache
                       : bytes >= 32 ? copy_in_pieces<32>
                       : bytes == 8  ? copy_in_pieces<8, true>
                       : bytes > 8   ? copy_in_pieces<8>
                                     : copy_in_pieces<1>;
      if (bytes > 0) run(static_cast<const char*>(array.data()), bytes, destinations);
    }
    return taken;
  }

 private:
  static constexpr Index kCacheBytes = 16 << 20;

  // Every view of a store holds a reference to it, so one that a learner kept is left alone.
  static py::array blank(const py::array& like, Index rows, std::optional<py::array>& store) {
    std::vector<Index> shape(like.shape(), like.shape() + like.ndim());
    shape[0] = rows;
    if (!store || store->ref_count() > 1 || !store->writeable() ||
        store->nbytes() != like.nbytes() / like.shape(0) * rows) {
      store.reset();
      store = py::array(like.dtype(), shape);
    }
    return {like.dtype(), shape, store->mutable_data(), *store};
  }

  const voting::Subsamples& subsamples_;
  std::vector<py::array> arrays_;
  std::vector<std::optional<py::array>> stores_;
};

}  // namespace leaveout::bindings
