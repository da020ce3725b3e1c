#include "saving/json.hpp"

#include <algorithm>

#include "saving/excerpt.hpp"
#include "saving/limits.hpp"

// With a namespace of its own, this copy never clashes with that of a program around the engine.
#define nlohmann leaveout_nlohmann
#include <nlohmann/json.hpp>

namespace leaveout::saving {
namespace {

using Json = nlohmann::ordered_json;

// `depth` counts the lists and maps around the value. The marker of an array adds one.
void count_value(Index& count, Index depth) {
  require_depth(static_cast<int>(depth) - 1);
  core::require(++count <= kMaxValues, "the record has more than ", kMaxValues,
                " values outside arrays");
}

void require_distinct_keys(const Record::Map& entries) {
  std::vector<std::string_view> keys;
  keys.reserve(entries.size());
  for (const auto& entry : entries) keys.emplace_back(entry.first);
  std::sort(keys.begin(), keys.end());
  const auto repeated = std::adjacent_find(keys.begin(), keys.end());
  if (repeated == keys.end()) return;
  throw InvalidArgument(core::join("the key ", Excerpt{*repeated}, " occurs twice"));
}

struct ToJson {
  Index& count;
  Index depth;

  Json convert(const Record& record) const {
    count_value(count, depth);
    return std::visit(ToJson{count, depth + 1}, record.value);
  }

  Json operator()(std::monostate /*nothing*/) const { return nullptr; }
  Json operator()(const auto& scalar) const { return scalar; }
  Json operator()(const Array& /*array*/) const { throw InvalidArgument("JSON holds no arrays"); }

  Json operator()(const Record::List& items) const {
    Json::array_t list;
    list.reserve(items.size());
    for (const Record& item : items) list.push_back(convert(item));
    return list;
  }

  Json operator()(const Record::Map& entries) const {
    require_distinct_keys(entries);
    // Inserting by key would search the earlier keys each time.
    Json::object_t object;
    object.reserve(entries.size());
    for (const auto& [key, entry] : entries) object.emplace_back(key, convert(entry));
    return object;
  }
};

// Builds a record from the parser's events, so that a limit stops the parser at once.
class FromJson final : public Json::json_sax_t {
 public:
  explicit FromJson(Record& root) : root_(root) {}

  bool null() override { return add({}); }
  bool boolean(bool flag) override { return add({flag}); }
  bool number_integer(std::int64_t number) override { return add({number}); }
  bool number_unsigned(std::uint64_t number) override {
    if (std::in_range<std::int64_t>(number)) return add({static_cast<std::int64_t>(number)});
    return add({number});
  }
  bool number_float(double number, const std::string& /*text*/) override { return add({number}); }
  bool string(std::string& text) override { return add({std::move(text)}); }
  bool binary(Json::binary_t& /*bytes*/) override { return false; }

  bool start_array(std::size_t /*size*/) override { return open({Record::List()}); }
  bool end_array() override { return close(); }
  bool start_object(std::size_t /*size*/) override { return open({Record::Map()}); }
  bool key(std::string& key) override {
    key_ = std::move(key);
    return true;
  }
  bool end_object() override {
    require_distinct_keys(open_.back()->map());
    return close();
  }

  // The library's own message quotes the input, which may be long and need not be UTF-8.
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    throw InvalidArgument(core::join("the JSON is not valid at byte ", position));
  }

 private:
  Record& next_place() {
    count_value(count_, std::ssize(open_));
    if (open_.empty()) return root_;
    auto& parent = open_.back()->value;
    if (auto* items = std::get_if<Record::List>(&parent)) return items->emplace_back();
    return std::get<Record::Map>(parent).emplace_back(std::exchange(key_, {}), Record{}).second;
  }
  bool add(Record value) {
    next_place() = std::move(value);
    return true;
  }
  bool open(Record container) {
    open_.push_back(&(next_place() = std::move(container)));
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  Record& root_;
  // The lists and maps that have begun and not ended. Only the last grows, so none of them moves.
  std::vector<Record*> open_;
  std::string key_;
  Index count_ = 0;
};

}  // namespace

std::string to_json(const Record& plain) {
  Index count = 0;
  const Json json = ToJson{count, 0}.convert(plain);
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw InvalidArgument("the record holds text that is not UTF-8; convert the text first");
  }
}

Record from_json(std::string_view text) {
  // The parser would take a zero byte for the end, and ignore the rest.
  core::require(text.find('\0') == std::string_view::npos, "the JSON holds a zero byte");
  Record root;
  FromJson builder(root);
  core::require(Json::sax_parse(text.begin(), text.end(), &builder), "the JSON is not valid");
  return root;
}

}  // namespace leaveout::saving
