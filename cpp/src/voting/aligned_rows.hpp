// Scratch rows that start on a cache line, so that no vector load straddles two of them.
#pragma once

#include <cstdint>

#include "leaveout/matrix.hpp"

namespace leaveout::voting {

class AlignedRows {
 public:
  // Filled with zeros.
  AlignedRows(Index rows, Index cols) : rows_(rows), cols_(cols), values_(rows * cols + kLine) {}
  // A copy could lie otherwise in its cache lines.
  AlignedRows(const AlignedRows&) = delete;
  AlignedRows(AlignedRows&&) = default;

  double* data() {
    const auto position = reinterpret_cast<std::uintptr_t>(values_.data()) / sizeof(double);
    return values_.data() + (kLine - position % kLine);
  }
  View<double> view() { return {data(), rows_, cols_}; }

 private:
  // The doubles in a cache line.
  static constexpr Index kLine = 8;

  Index rows_;
  Index cols_;
  Vector values_;
};

}  // namespace leaveout::voting
