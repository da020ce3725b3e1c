// Rows of numbers, text and missing values, and their encoding as a matrix. The encoding is the one
// that Python gives a frame.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout {

// An empty cell is missing, and so is NaN. Text is UTF-8.
using Cell = std::variant<std::monostate, bool, std::int64_t, double, std::string>;
// One cell for each column, in the order of the columns.
using Row = std::vector<Cell>;

inline constexpr std::monostate kMissing;
inline constexpr Index kMostCategories = 500;

enum class ColumnKind { numeric, categorical };

struct Column {
  std::string name;
  ColumnKind kind = ColumnKind::numeric;
  // Being missing is a category too, shown as nullopt. A cell that is not text belongs to the
  // category that Python prints for it: 3 and 3.0 to "3", 0.5 to "0.5" and true to "True".
  std::vector<std::optional<std::string>> categories = {};
};

// Gives each categorical column the categories of these rows, sorted and with the missing one last.
std::vector<Column> find_categories(std::vector<Column> columns, std::span<const Row> rows);

// A numeric column stays as it is, with NaN where it is missing. A categorical one becomes a column
// of 0 and 1 for each category, and a last one that all other categories share. So distances
// between rows do not depend on which rows the categories were found in.
Matrix encode_rows(std::span<const Column> columns, std::span<const Row> rows);

// For each encoded column, the column that it comes from. Tuning takes these as `variables`.
std::vector<Index> encoded_variables(std::span<const Column> columns);

// The distinct labels, such as the names of strata, in order. They must be all text or all numbers,
// and none may be missing.
std::vector<Cell> find_labels(std::span<const Cell> labels);

// Each label's position among the known ones, or −1. The label 3 equals 3.0, but not "3".
std::vector<Index> encode_labels(std::span<const Cell> known, std::span<const Cell> labels);

}  // namespace leaveout
