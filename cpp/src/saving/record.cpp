#include "saving/record.hpp"

#include <algorithm>
#include <array>

#include "core/checks.hpp"

namespace leaveout::saving {
namespace {

// In the order of Record::value's alternatives.
constexpr std::array<std::string_view, 9> kDescriptions = {
    "nothing",  "a flag", "a whole number", "a whole number above 2^63", "a number", "text",
    "an array", "a list", "named entries"};

template <class T>
const T& held(const Record& record, std::string_view wanted) {
  core::require(std::holds_alternative<T>(record.value), "expected ", wanted, " but found ",
                kDescriptions[record.value.index()]);
  return std::get<T>(record.value);
}

}  // namespace

Index size_of(Element element) {
  constexpr std::array<Index, 12> kSizes = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8};
  return kSizes[static_cast<std::size_t>(element)];
}

Index Array::size() const {
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  Index count = 1;
  for (const Index length : shape) count *= length;
  return count;
}

bool Record::flag() const { return held<bool>(*this, "a flag"); }

std::int64_t Record::integer() const { return held<std::int64_t>(*this, "a whole number"); }

std::uint64_t Record::unsigned_integer() const {
  if (const auto* large = std::get_if<std::uint64_t>(&value)) return *large;
  core::require(integer() >= 0, "expected a number of at least 0 but found ", integer());
  return integer();
}

double Record::number() const {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  return held<double>(*this, "a number");
}

const std::string& Record::text() const { return held<std::string>(*this, "text"); }

const Array& Record::array(Element element, Index dimensions) const {
  const auto& found = held<Array>(*this, "an array");
  core::require(std::ssize(found.shape) == dimensions, "expected a ", dimensions,
                "-D array but found a ", found.shape.size(), "-D one");
  core::require(found.element == element || found.size() == 0,
                "an array holds another type of number than expected");
  return found;
}

const Record::List& Record::list() const { return held<List>(*this, "a list"); }

const Record::Map& Record::map() const { return held<Map>(*this, "named entries"); }

const Record* Record::find(std::string_view name) const {
  for (const auto& [key, entry] : map()) {
    if (key == name) return &entry;
  }
  return nullptr;
}

const Record& Record::at(std::string_view name) const {
  const Record* entry = find(name);
  core::require(entry != nullptr, "the entry '", name, "' is missing");
  return *entry;
}

}  // namespace leaveout::saving
