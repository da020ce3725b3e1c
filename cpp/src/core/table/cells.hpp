// What a cell of a table means, as a number and as a category.
#pragma once

#include "leaveout/table.hpp"

namespace leaveout::core {

using Category = std::optional<std::string>;

bool is_missing(const Cell& cell);
inline bool is_text(const Cell& cell) { return std::holds_alternative<std::string>(cell); }

// For a cell that is not text. Missing is NaN.
double number_of(const Cell& cell);

// The text that Python prints for the value, except that a whole number has no decimals.
Category category_of(const Cell& cell);
// Python prints 0.1f as "0.1", but a cell widens it to a double with more digits.
Category category_in_single_precision(const Cell& cell);

// Sorted, without repeats, and with the missing category last.
std::vector<Category> ordered_categories(std::vector<Category> categories);

// Throws if a numeric column has categories, or another one has too many or the same one twice.
void require_columns(std::span<const Column> columns);

}  // namespace leaveout::core
