#include "serving/mutations.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "check.hpp"
#include "conformal/serving/classifier.hpp"
#include "conformal/serving/contents.hpp"
#include "core/random.hpp"
#include "leaveout/errors.hpp"

namespace leaveout::test {
namespace {

using saving::Array;
using saving::Record;

constexpr std::array kNumbers = {0.0,
                                 -1.0,
                                 0.5,
                                 1e-320,
                                 1e-200,
                                 1e200,
                                 1.7e308,
                                 -1.7e308,
                                 kInf,
                                 -kInf,
                                 std::numeric_limits<double>::quiet_NaN()};
constexpr std::array<std::int64_t, 9> kIntegers = {
    0, 1, 2, -1, -2, 7, std::int64_t{1} << 31, INT64_MAX, INT64_MIN};
constexpr std::array kWords = {"",       "linear", "poly", "published",
                               "proven", "Split",  "Full", "tuple"};

auto pick(const auto& choices, core::Random& random) {
  return choices[random.below(std::ssize(choices))];
}

void list_nodes(Record& record, std::vector<Record*>& nodes) {
  nodes.push_back(&record);
  if (auto* items = std::get_if<Record::List>(&record.value)) {
    for (Record& item : *items) list_nodes(item, nodes);
  } else if (auto* entries = std::get_if<Record::Map>(&record.value)) {
    for (auto& entry : *entries) list_nodes(entry.second, nodes);
  }
}

// A copy with another length, or with extreme values in one place or in all.
Array changed(Array array, core::Random& random) {
  const Index width = saving::size_of(array.element);
  const Index before = array.size();
  const bool resize = !array.shape.empty() && random.below(2) == 0;
  if (resize) {
    Index& length = array.shape[random.below(std::ssize(array.shape))];
    length = pick(std::array<Index, 4>{0, 1, length / 2, length + 1}, random);
    // A matrix without elements may claim any size in its other direction.
    if (length == 0 && array.shape.size() == 2) {
      array.shape = {Index{1} << 50, Index{1} << 50};
      array.shape[random.below(2)] = 0;
    }
  }
  const auto words = std::make_shared<std::vector<std::int64_t>>(array.size() + 1);
  if (before > 0) std::memcpy(words->data(), array.data, std::min(before, array.size()) * width);
  if (!resize && before > 0) {
    const bool floats = array.element == saving::Element::f64;
    const auto word =
        floats ? std::bit_cast<std::int64_t>(pick(kNumbers, random)) : pick(kIntegers, random);
    (*words)[random.below(before)] = word;
    if (random.below(3) == 0) std::ranges::fill(*words, word);
  }
  array.data = words->data();
  array.owner = words;
  return array;
}

void drop_or_repeat(auto& items, core::Random& random, bool may_repeat) {
  if (items.empty()) return;
  const Index k = random.below(std::ssize(items));
  if (may_repeat && random.below(2) == 0) {
    items.push_back(items[k]);
  } else {
    items.erase(items.begin() + k);
  }
}

void mutate(Record& record, core::Random& random) {
  std::vector<Record*> nodes;
  list_nodes(record, nodes);
  auto& value = pick(nodes, random)->value;
  if (random.below(4) == 0) {
    // Any other node will do for another type.
    Record other = random.below(4) == 0 ? Record{} : *pick(nodes, random);
    value = std::move(other.value);
  } else if (auto* array = std::get_if<Array>(&value)) {
    *array = changed(*array, random);
  } else if (auto* items = std::get_if<Record::List>(&value)) {
    drop_or_repeat(*items, random, true);
  } else if (auto* entries = std::get_if<Record::Map>(&value)) {
    drop_or_repeat(*entries, random, false);
  } else if (auto* flag = std::get_if<bool>(&value)) {
    *flag = !*flag;
  } else if (std::holds_alternative<std::string>(value)) {
    value = std::string(pick(kWords, random));
  } else if (std::holds_alternative<double>(value)) {
    value = pick(kNumbers, random);
  } else {
    value = pick(kIntegers, random);
  }
}

Row suitable_row(const std::vector<Column>& columns) {
  Row row;
  for (const Column& column : columns) {
    row.push_back(column.kind == ColumnKind::numeric ? Cell(0.5) : Cell("unseen"));
  }
  return row;
}

}  // namespace

Index count_refusals(const Record& record, Index count, std::uint64_t seed,
                     const std::function<void(const Record&)>& use) {
  Index refusals = 0;
  for (Index trial = 0; trial < count; ++trial) {
    core::Random random(seed, trial);
    Record damaged = record;
    for (Index k = 0; k <= trial % 2; ++k) mutate(damaged, random);
    try {
      use(damaged);
    } catch (const InvalidArgument&) {
      ++refusals;
    }
  }
  return refusals;
}

void open_and_predict(const Record& record) {
  const Execution serial{.threads = 1};
  const conformal::LoadedRegressor model = conformal::serving::open_regressor(record, serial);
  const std::vector<Row> rows = {suitable_row(model.columns())};
  conformal::IntervalQuery options{.confidence_levels = {0.7}};
  if (!model.strata().empty()) options.strata = {model.strata().front()};
  model.predict(rows, serial);
  model.predict_interval(rows, options, serial);
}

void open_and_classify(const Record& record) {
  const Execution serial{.threads = 1};
  const conformal::LoadedClassifier model = conformal::serving::open_classifier(record, serial);
  const std::vector<Row> rows = {suitable_row(model.columns())};
  conformal::SetQuery query{.confidence_levels = {0.7}};
  if (!model.strata().empty()) query.strata = {model.strata().front()};
  model.predict_proba(rows, serial);
  model.predict_set(rows, query, serial);
  model.p_values(rows, query, serial);
  model.classifier().counts(0.7);
}

}  // namespace leaveout::test
