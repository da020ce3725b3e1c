// NumPy's arrays of labels as cells. Numbers are stored as a plain array, and anything else as
// {"kind": "array", "dtype", "shape", "items"}.
#include "conformal/serving/objects.hpp"
#include "saving/fields.hpp"

namespace leaveout::conformal::serving {
namespace {

[[noreturn]] void refuse(std::string_view what) {
  throw Refusal(core::join("holds ", what, " of a type that C++ does not read; fit again with a ",
                           "pandas Series or an object array of text, or with signed numbers"));
}

// `Stored` is the type of the array's elements, and `Wide` that of the cells.
template <class Stored, class Wide>
std::vector<Cell> widen(const saving::Array& array, std::string_view what) {
  std::vector<Cell> cells;
  for (const Stored value : std::span(static_cast<const Stored*>(array.data), array.size())) {
    if constexpr (std::is_same_v<Stored, std::uint64_t>) {
      if (!std::in_range<Wide>(value)) refuse(what);
    }
    cells.emplace_back(static_cast<Wide>(value));
  }
  return cells;
}

std::vector<Cell> read_numbers(const saving::Array& array, std::string_view what) {
  using enum saving::Element;
  // clang-format off
  switch (array.element) {
    case boolean: return widen<std::uint8_t, bool>(array, what);
    case u8: return widen<std::uint8_t, std::int64_t>(array, what);
    case i8: return widen<std::int8_t, std::int64_t>(array, what);
    case u16: return widen<std::uint16_t, std::int64_t>(array, what);
    case i16: return widen<std::int16_t, std::int64_t>(array, what);
    case u32: return widen<std::uint32_t, std::int64_t>(array, what);
    case i32: return widen<std::int32_t, std::int64_t>(array, what);
    case u64: return widen<std::uint64_t, std::int64_t>(array, what);
    case i64: return widen<std::int64_t, std::int64_t>(array, what);
    case f32: return widen<float, double>(array, what);
    case f64: return widen<double, double>(array, what);
    default: refuse(what);
  }
  // clang-format on
}

Cell read_item(const Record& item, std::string_view what) {
  if (const auto* text = std::get_if<std::string>(&item.value)) return *text;
  if (const auto* flag = std::get_if<bool>(&item.value)) return *flag;
  if (const auto* whole = std::get_if<std::int64_t>(&item.value)) return *whole;
  if (const auto* number = std::get_if<double>(&item.value)) return *number;
  if (!std::holds_alternative<Record::Map>(item.value) || kind_of(item) != "scalar") refuse(what);
  // One of NumPy's own scalars is stored as an array of one.
  const std::vector<Cell> cells = read_labels(item.at("array"), what);
  core::require(cells.size() == 1, "a scalar holds ", cells.size(), " values");
  return cells.front();
}

}  // namespace

std::vector<Cell> read_labels(const Record& array, std::string_view what) {
  if (const auto* numbers = std::get_if<saving::Array>(&array.value)) {
    return read_numbers(*numbers, what);
  }
  if (kind_of(array) != "array") refuse(what);
  std::vector<Cell> labels;
  for (const Record& item : array.at("items").list()) labels.push_back(read_item(item, what));
  return labels;
}

Record make_labels(std::span<const Cell> labels) {
  Record::List items;
  for (const Cell& label : labels) {
    items.push_back(std::visit([](const auto& value) { return Record{value}; }, label));
  }
  Record::Map array;
  put(array, "kind", std::string("array"));
  put(array, "dtype", std::string("O"));
  put(array, "shape", Record::List(1, saving::to_record(labels.size())));
  put(array, "items", std::move(items));
  return {std::move(array)};
}

}  // namespace leaveout::conformal::serving
