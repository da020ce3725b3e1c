// A record is a tree of plain values: nothing, a flag, a number, text, an array of numbers, a list
// of records, or records by name. It is the one form in which structs are saved, and in which they
// cross to Python and back.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::saving {

enum class Element { boolean, u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64 };

// In bytes.
Index size_of(Element element);

template <class T>
constexpr Element element_of() {
  using enum Element;
  if (std::is_floating_point_v<T>) return sizeof(T) == 8 ? f64 : f32;
  if (std::is_same_v<T, bool>) return boolean;
  if (std::is_signed_v<T>)
    return sizeof(T) == 8 ? i64 : sizeof(T) == 4 ? i32 : sizeof(T) == 2 ? i16 : i8;
  return sizeof(T) == 8 ? u64 : sizeof(T) == 4 ? u32 : sizeof(T) == 2 ? u16 : u8;
}

// Aligned numbers in row-major order. Copies of an array share them.
struct Array {
  Element element = Element::f64;
  std::vector<Index> shape;
  const void* data = nullptr;
  // Keeps `data` alive.
  std::shared_ptr<const void> owner;

  // The number of elements.
  Index size() const;
};

// Takes over a vector or a Matrix.
template <class Values>
Array array_of(Values values, std::vector<Index> shape) {
  auto owner = std::make_shared<const Values>(std::move(values));
  const auto* data = owner->data();
  return {element_of<std::remove_cvref_t<decltype(*data)>>(), std::move(shape), data,
          std::move(owner)};
}

// An accessor that finds something else than it was asked for throws InvalidArgument.
struct Record {
  using List = std::vector<Record>;
  // Keeps the order of its entries.
  using Map = std::vector<std::pair<std::string, Record>>;

  // A whole number is unsigned only if it does not fit the signed type.
  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, Array, List,
               Map>
      value;

  bool is_nothing() const { return std::holds_alternative<std::monostate>(value); }
  bool flag() const;
  std::int64_t integer() const;
  std::uint64_t unsigned_integer() const;
  // Whole numbers serve too.
  double number() const;
  const std::string& text() const;
  // An empty array may have any type of element.
  const Array& array(Element element, Index dimensions) const;
  const List& list() const;
  const Map& map() const;

  // The entry of a map, or nullptr.
  const Record* find(std::string_view name) const;
  const Record& at(std::string_view name) const;
};

// Clang 14 fails if it meets an entry of a Map before it has built a Record.
static_assert(requires { Record{}; });

}  // namespace leaveout::saving
