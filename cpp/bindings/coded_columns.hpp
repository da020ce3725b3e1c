// Columns of categories as Python passes them: the output column of each code, and the rows' codes.
#pragma once

#include <variant>

#include "convert.hpp"
#include "core/table/one_hot.hpp"

namespace leaveout::bindings {

// Any other type is converted to the first.
using Codes = std::variant<ArrayOf<Index>, ArrayOf<std::int8_t>, ArrayOf<std::int32_t>,
                           ArrayOf<std::uint32_t>>;
using CodedColumns = std::vector<std::pair<ArrayOf<Index>, Codes>>;

inline std::vector<core::CodedColumn> views_of(const CodedColumns& coded) {
  std::vector<core::CodedColumn> columns;
  for (const auto& column : coded) {
    const auto add = [&](const auto& codes) {
      columns.push_back({vector(column.first), vector(codes)});
    };
    std::visit(add, column.second);
  }
  return columns;
}

}  // namespace leaveout::bindings
