#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/checks.hpp"
#include "core/table/cells.hpp"

namespace leaveout {
namespace {

using core::Category;

void require_cells(std::span<const Row> rows, Index n_columns) {
  for (Index i = 0; i < std::ssize(rows); ++i) {
    core::require(std::ssize(rows[i]) == n_columns, "row ", i, " has ", rows[i].size(),
                  " cells but there are ", n_columns, " columns; give one for each, in order");
  }
}

Index encoded_width(const Column& column) { return std::ssize(column.categories) + 1; }

// Such as "3", "1,200.50" or "$5".
bool looks_like_number(const Category& category) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_letter = [](char c) {
    return c != 'e' && c != 'E' && ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'));
  };
  return category && std::ranges::any_of(*category, is_digit) &&
         std::ranges::none_of(*category, is_letter);
}

void encode_numbers(const Column& column, Index k, std::span<const Row> rows, View<double> out) {
  for (Index i = 0; i < out.rows; ++i) {
    const Cell& cell = rows[i][k];
    if (core::is_text(cell)) {
      throw InvalidArgument(core::join("column '", column.name, "' must hold numbers, but row ", i,
                                       " holds '", std::get<std::string>(cell), "'; convert it"));
    }
    out(i, 0) = core::number_of(cell);
    core::require(!std::isinf(out(i, 0)), "X contains ", out(i, 0), " at row ", i, ", column '",
                  column.name, "'; replace the value or remove the row");
  }
}

void encode_categories(const Column& column, Index k, std::span<const Row> rows, View<double> out) {
  std::map<Category, Index> positions;
  for (const Category& category : column.categories) {
    positions.emplace(category, std::ssize(positions));
  }
  // Numbers where there was text would all pass as unseen categories.
  const std::string* example = nullptr;
  if (std::ranges::none_of(column.categories, looks_like_number)) {
    for (const Category& category : column.categories) example = category ? &*category : example;
  }
  for (Index i = 0; i < out.rows; ++i) {
    const Cell& cell = rows[i][k];
    auto found = positions.find(core::category_of(cell));
    if (found == positions.end()) found = positions.find(core::category_in_single_precision(cell));
    const bool unseen = found == positions.end();
    out(i, unseen ? out.cols - 1 : found->second) = 1;
    const bool is_number =
        !core::is_text(cell) && !core::is_missing(cell) && !std::holds_alternative<bool>(cell);
    if (unseen && is_number && example != nullptr) {
      throw InvalidArgument(core::join("column '", column.name, "' holds a number at row ", i,
                                       ", but at fit it held categories such as '", *example,
                                       "'; pass it in the same form"));
    }
  }
}

}  // namespace

std::vector<Column> find_categories(std::vector<Column> columns, std::span<const Row> rows) {
  require_cells(rows, std::ssize(columns));
  for (Index k = 0; k < std::ssize(columns); ++k) {
    if (columns[k].kind == ColumnKind::numeric) continue;
    std::set<Category> found;
    for (const Row& row : rows) found.insert(core::category_of(row[k]));
    columns[k].categories = core::ordered_categories({found.begin(), found.end()});
  }
  core::require_columns(columns);
  return columns;
}

std::vector<Index> encoded_variables(std::span<const Column> columns) {
  core::require_columns(columns);
  std::vector<Index> variables;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    variables.insert(variables.end(), encoded_width(columns[k]), k);
  }
  return variables;
}

Matrix encode_rows(std::span<const Column> columns, std::span<const Row> rows) {
  require_cells(rows, std::ssize(columns));
  Matrix encoded(std::ssize(rows), std::ssize(encoded_variables(columns)));
  if (rows.empty()) return encoded;
  Index first = 0;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const Column& column = columns[k];
    const View<double> out = encoded.view().block(0, first, encoded.rows(), encoded_width(column));
    (column.kind == ColumnKind::numeric ? encode_numbers : encode_categories)(column, k, rows, out);
    first += out.cols;
  }
  return encoded;
}

}  // namespace leaveout
