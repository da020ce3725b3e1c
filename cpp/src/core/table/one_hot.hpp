// One-hot columns from categories that a frame has numbered already.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <variant>

#include "leaveout/execution.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::core {

struct CodedColumn {
  // The column of the output for each code. The last is for the code −1.
  std::span<const Index> places;
  // One for each row, in the types that frames keep them in.
  std::variant<std::span<const Index>, std::span<const std::int8_t>, std::span<const std::int32_t>,
               std::span<const std::uint32_t>>
      codes;
};

// Writes each row's ones, and leaves the rest of `out` as it is.
void write_ones(std::span<const CodedColumn> columns, View<double> out, const Execution& execution);

// Encoded rows that need never exist all at once.
struct CodedRows {
  // The numeric columns, and the place of each among the `width` encoded ones.
  MatrixView numbers;
  std::span<const Index> number_places;
  std::span<const CodedColumn> columns;
  Index width;
};

// Joins what `map` gives for blocks of the encoded rows that fit the cache, one value for each row.
// It is called from any thread.
Vector map_blocks(const CodedRows& rows, const std::function<Vector(MatrixView)>& map,
                  const Execution& execution);

}  // namespace leaveout::core
