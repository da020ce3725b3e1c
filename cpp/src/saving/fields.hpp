// Structs as records and back.
//
// A struct takes part by listing its members with LEAVEOUT_FIELDS, and an enumeration by listing
// its names with LEAVEOUT_NAMES. Both go inside this namespace. Where a struct is saved, these
// names are part of the saved format.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "core/checks.hpp"
#include "leaveout/guarantee.hpp"
#include "leaveout/linear_model.hpp"
#include "saving/record.hpp"

namespace leaveout::saving {

template <class Struct>
struct Fields;
template <class Enumeration>
struct Names;

// LEAVEOUT_FIELDS(Point, LEAVEOUT_FIELD(x), LEAVEOUT_FIELD(y));
#define LEAVEOUT_FIELD(name) visit(#name, value.name)
// For a member that Python and the files know by another name.
#define LEAVEOUT_FIELD_AS(name, key) visit(key, value.name)
#define LEAVEOUT_FIELDS(Struct, ...)                                  \
  template <>                                                         \
  struct Fields<Struct> {                                             \
    static void each(auto& value, const auto& visit) { __VA_ARGS__; } \
  }

// The names in the order of the enumeration.
#define LEAVEOUT_NAMES(Enumeration, ...)                  \
  template <>                                             \
  struct Names<Enumeration> {                             \
    static constexpr std::array kInOrder = {__VA_ARGS__}; \
  }

template <class T>
concept Optional = std::is_same_v<T, std::optional<typename T::value_type>>;
template <class T>
concept Sequence = std::is_same_v<T, std::vector<typename T::value_type>>;
template <class T>
concept Span = std::is_same_v<T, std::span<const typename T::value_type>>;

// Pass the value with std::move to hand its arrays over without a copy.
template <class T>
Record to_record(T value) {
  if constexpr (std::is_enum_v<T>) {
    return {std::string(Names<T>::kInOrder.at(static_cast<std::size_t>(value)))};
  } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
    if (std::in_range<std::int64_t>(value)) return {static_cast<std::int64_t>(value)};
    return {static_cast<std::uint64_t>(value)};
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return {std::move(value)};
  } else if constexpr (std::is_same_v<T, Matrix>) {
    std::vector<Index> shape = {value.rows(), value.cols()};
    return {array_of(std::move(value), std::move(shape))};
  } else if constexpr (Optional<T>) {
    return value ? to_record(std::move(*value)) : Record{};
  } else if constexpr (Sequence<T>) {
    if constexpr (std::is_arithmetic_v<typename T::value_type>) {
      std::vector<Index> shape = {std::ssize(value)};
      return {array_of(std::move(value), std::move(shape))};
    } else {
      Record::List items;
      for (auto& item : value) items.push_back(to_record(std::move(item)));
      return {std::move(items)};
    }
  } else {
    Record::Map entries;
    Fields<T>::each(value, [&](const char* name, auto& field) {
      entries.emplace_back(name, to_record(std::move(field)));
    });
    return {std::move(entries)};
  }
}

// A member that the record lacks keeps its value, and an entry that no member takes is an error.
// A span points into the record; it is empty if the record holds nothing.
template <class T>
void read_into(const Record& record, T& value) {
  if constexpr (std::is_enum_v<T>) {
    const auto& names = Names<T>::kInOrder;
    const auto found = std::ranges::find(names, record.text());
    core::require(found != names.end(), "the name '", record.text(), "' is unknown");
    value = static_cast<T>(found - names.begin());
  } else if constexpr (std::is_same_v<T, bool>) {
    value = record.flag();
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    value = record.unsigned_integer();
  } else if constexpr (std::is_integral_v<T>) {
    core::require(std::in_range<T>(record.integer()), record.integer(), " is out of range");
    value = static_cast<T>(record.integer());
  } else if constexpr (std::is_floating_point_v<T>) {
    value = record.number();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = record.text();
  } else if constexpr (std::is_same_v<T, Matrix>) {
    const Array& array = record.array(Element::f64, 2);
    value = Matrix({static_cast<const double*>(array.data), array.shape[0], array.shape[1]});
  } else if constexpr (Optional<T>) {
    value.reset();
    if (!record.is_nothing()) read_into(record, value.emplace());
  } else if constexpr (Span<T>) {
    value = {};
    if (record.is_nothing()) return;
    const Array& array = record.array(element_of<typename T::value_type>(), 1);
    value = T(static_cast<typename T::pointer>(array.data), array.size());
  } else if constexpr (Sequence<T>) {
    value.clear();
    if constexpr (std::is_arithmetic_v<typename T::value_type>) {
      if (!std::holds_alternative<Record::List>(record.value)) {
        std::span<const typename T::value_type> numbers;
        read_into(record, numbers);
        value.assign(numbers.begin(), numbers.end());
        return;
      }
    }
    for (const Record& item : record.list()) read_into(item, value.emplace_back());
  } else {
    for (const auto& entry : record.map()) {
      bool taken = false;
      Fields<T>::each(value, [&](const char* name, auto& field) {
        if (entry.first != name) return;
        read_into(entry.second, field);
        taken = true;
      });
      core::require(taken, "the entry '", entry.first, "' is unknown");
    }
  }
}

template <class T>
T read(const Record& record) {
  T value{};
  read_into(record, value);
  return value;
}

LEAVEOUT_NAMES(GuaranteeKind, "finite_sample", "asymptotic", "heuristic");
LEAVEOUT_FIELDS(Guarantee, LEAVEOUT_FIELD(kind), LEAVEOUT_FIELD(statement),
                LEAVEOUT_FIELD(assumptions));
LEAVEOUT_FIELDS(LinearModel, LEAVEOUT_FIELD(coefficients), LEAVEOUT_FIELD(intercept));

}  // namespace leaveout::saving
