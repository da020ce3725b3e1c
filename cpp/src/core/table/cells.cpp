#include "core/table/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/checks.hpp"

namespace leaveout::core {
namespace {

template <class Number>
std::string print_number(Number value) {
  if (value == 0) return "0";
  // Python writes an exponent below 1e-4. The largest whole number has 309 digits.
  const auto format =
      std::abs(value) < 1e-4 ? std::chars_format::scientific : std::chars_format::fixed;
  std::array<char, 320> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value, format).ptr};
}

}  // namespace

bool is_missing(const Cell& cell) { return !is_text(cell) && std::isnan(number_of(cell)); }

double number_of(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell)) return *number;
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*whole);
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? 1 : 0;
  return std::numeric_limits<double>::quiet_NaN();
}

Category category_of(const Cell& cell) {
  if (is_missing(cell)) return std::nullopt;
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return std::to_string(*whole);
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "True" : "False";
  return print_number(number_of(cell));
}

Category category_in_single_precision(const Cell& cell) {
  const auto* number = std::get_if<double>(&cell);
  const bool fits = number != nullptr && std::abs(*number) <= std::numeric_limits<float>::max();
  if (!fits || static_cast<float>(*number) != *number) return category_of(cell);
  return print_number(static_cast<float>(*number));
}

std::vector<Category> ordered_categories(std::vector<Category> categories) {
  const bool has_missing = std::erase(categories, std::nullopt) > 0;
  std::ranges::sort(categories);
  categories.erase(std::unique(categories.begin(), categories.end()), categories.end());
  if (has_missing) categories.emplace_back();
  return categories;
}

void require_columns(std::span<const Column> columns) {
  for (const auto& [name, kind, categories] : columns) {
    require(kind == ColumnKind::categorical || categories.empty(), "column '", name,
            "' is numeric but has categories; give it the kind categorical");
    const Index count = std::ranges::count_if(categories, &Category::has_value);
    require<SizeLimitExceeded>(count <= kMostCategories, "column '", name, "' has ", count,
                               " categories, above the limit of ", kMostCategories,
                               "; merge rare ones, encode it yourself or drop it");
    require(ordered_categories(categories).size() == categories.size(), "column '", name,
            "' lists a category twice; let find_categories list them");
  }
}

}  // namespace leaveout::core
