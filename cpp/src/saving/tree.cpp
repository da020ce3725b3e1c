#include "saving/tree.hpp"

#include <cmath>
#include <limits>
#include <map>

#include "saving/excerpt.hpp"
#include "saving/json.hpp"
#include "saving/limits.hpp"

namespace leaveout::saving {
namespace {

Record marker(std::string key, std::string text) {
  Record::Map entries;
  entries.emplace_back(std::move(key), Record{std::move(text)});
  return {std::move(entries)};
}

Record float_marker(double number) {
  return marker("$float",
                core::join(std::signbit(number) ? "-" : "", std::isnan(number) ? "nan" : "inf"));
}

double marked_float(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::string_view name = text.substr(negative ? 1 : 0);
  core::require(name == "nan" || name == "inf", "the number ", Excerpt{text}, " is unknown");
  using Limits = std::numeric_limits<double>;
  return std::copysign(name == "nan" ? Limits::quiet_NaN() : Limits::infinity(), negative ? -1 : 1);
}

// A JSON Pointer escapes these two characters, which makes each place's name unique.
std::string pointer_step(std::string_view key) {
  std::string step = "/";
  for (const char letter : key) {
    if (letter == '~') {
      step += "~0";
    } else if (letter == '/') {
      step += "~1";
    } else {
      step += letter;
    }
  }
  return step;
}

// Gives the plain form of a record, and collects its arrays.
struct Marking {
  std::vector<NamedArray> arrays;
  std::string place;
  std::size_t name_bytes = 0;

  Record plain(const Record& record, int depth) {
    if (const auto* array = std::get_if<Array>(&record.value)) {
      // Each name repeats the keys above it, so the names can far outgrow the record.
      name_bytes += place.size();
      require_header_size(name_bytes);
      arrays.push_back({place, *array});
      return marker("$array", place);
    }
    if (const auto* items = std::get_if<Record::List>(&record.value)) {
      require_depth(depth + 1);
      Record::List list;
      list.reserve(items->size());
      for (const Record& item : *items) {
        list.push_back(plain_child(item, core::join("/", list.size()), depth));
      }
      return {std::move(list)};
    }
    if (const auto* entries = std::get_if<Record::Map>(&record.value)) {
      require_depth(depth + 1);
      Record::Map map;
      map.reserve(entries->size());
      for (const auto& [key, entry] : *entries) {
        map.emplace_back(key.starts_with('$') ? "$" + key : key,
                         plain_child(entry, pointer_step(key), depth));
      }
      return {std::move(map)};
    }
    const auto* number = std::get_if<double>(&record.value);
    return number != nullptr && !std::isfinite(*number) ? float_marker(*number) : record;
  }

  Record plain_child(const Record& child, const std::string& step, int depth) {
    place += step;
    Record result = plain(child, depth + 1);
    place.resize(place.size() - step.size());
    return result;
  }
};

// Replaces the markers by what they stand for, and removes each array that it uses from `unused`.
void resolve(Record& record, std::map<std::string, Array>& unused, int depth) {
  if (auto* items = std::get_if<Record::List>(&record.value)) {
    require_depth(depth + 1);
    for (Record& item : *items) resolve(item, unused, depth + 1);
    return;
  }
  auto* entries = std::get_if<Record::Map>(&record.value);
  if (entries == nullptr) return;

  if (entries->size() == 1 && entries->front().first == "$float") {
    record.value = marked_float(entries->front().second.text());
  } else if (entries->size() == 1 && entries->front().first == "$array") {
    const std::string& name = entries->front().second.text();
    auto found = unused.extract(name);
    core::require(!found.empty(), "the array ", Excerpt{name}, " is missing or is used twice");
    record.value = std::move(found.mapped());
  } else {
    require_depth(depth + 1);
    for (auto& [key, entry] : *entries) {
      if (key.starts_with('$')) {
        core::require(key.starts_with("$$"), "the marker ", Excerpt{key},
                      " is unknown or not alone");
        key.erase(0, 1);
      }
      resolve(entry, unused, depth + 1);
    }
  }
}

}  // namespace

Parts take_apart(const Record& record) {
  Marking marking;
  std::string tree = to_json(marking.plain(record, 0));
  return {std::move(tree), std::move(marking.arrays)};
}

Record put_together(Parts parts) {
  std::map<std::string, Array> unused;
  for (auto& [name, array] : parts.arrays) unused.emplace(std::move(name), std::move(array));
  Record record = from_json(parts.tree);
  resolve(record, unused, 0);
  if (unused.empty()) return record;
  throw InvalidArgument(core::join("the array ", Excerpt{unused.begin()->first}, " is never used"));
}

}  // namespace leaveout::saving
