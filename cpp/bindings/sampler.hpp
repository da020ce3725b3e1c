// Copies subsamples of arrays straight from their bits. Memory bandwidth is the limit, so several
// subsamples share one reading of the arrays, and memory that has been given up is used again.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "convert.hpp"
#include "leaveout/voting/subsamples.hpp"

namespace leaveout::bindings {

// One subsample's rows as bits, and where the next of them goes.
struct Destination {
  std::vector<std::uint64_t> members;
  char* next = nullptr;
};

// Rows are copied in pieces, of which the last may overlap. With kWhole a row is just one.
template <Index kPiece, bool kWhole = false>
void copy_members(const char* from, Index row_bytes, std::span<Destination> destinations) {
  const Index bytes = kWhole ? kPiece : row_bytes;
  for (Index word = 0; word < std::ssize(destinations[0].members); ++word) {
    for (Destination& destination : destinations) {
      char* to = destination.next;
      for (std::uint64_t rest = destination.members[word]; rest != 0; rest &= rest - 1) {
        const char* row = from + (word * 64 + std::countr_zero(rest)) * bytes;
        for (Index k = 0; k + kPiece < bytes; k += kPiece) std::memcpy(to + k, row + k, kPiece);
        std::memcpy(to + bytes - kPiece, row + bytes - kPiece, kPiece);
        to += bytes;
      }
      destination.next = to;
    }
  }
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
      for (Index k = 0; k < count; ++k) {
        py::array copy =
            blank(array, subsamples_.sizes()[first + k], stores_[k * arrays_.size() + part]);
        destinations[k].next = static_cast<char*>(copy.mutable_data());
        taken[k].append(copy);
      }
      const Index bytes = array.nbytes() / array.shape(0);
      const auto run = bytes >= 32  ? copy_members<32>
                       : bytes == 8 ? copy_members<8, true>
                       : bytes > 8  ? copy_members<8>
                                    : copy_members<1>;
      if (bytes > 0) run(static_cast<const char*>(array.data()), bytes, destinations);
    }
    return taken;
  }

 private:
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
