#include "conformal/serving/objects.hpp"

#include "core/table/cells.hpp"
#include "saving/fields.hpp"

namespace leaveout::conformal::serving {
namespace {

using saving::to_record;

// Of every kind that this folder reads and writes.
constexpr std::int64_t kVersion = 1;

Record::Map kind_and_version(std::string_view kind) {
  Record::Map entries;
  put(entries, "kind", std::string(kind));
  put(entries, "version", kVersion);
  return entries;
}

}  // namespace

const std::string& kind_of(const Record& object) { return object.at("kind").text(); }

const std::string& name_of(const Record& object) {
  if (kind_of(object) == "FrozenEstimator") return name_of(object.at("estimator"));
  return kind_of(object) == "outside" ? object.at("name").text() : kind_of(object);
}

const Record& state_of(const Record& object, std::string_view kind) {
  core::require(kind_of(object) == kind, "expected a ", kind, " but found a ", kind_of(object));
  const std::int64_t version = object.at("version").integer();
  core::require<Refusal>(version <= kVersion, "holds version ", version, " of ", kind,
                         ", and this release reads up to version ", kVersion, "; upgrade leaveout");
  core::require(version >= 1, kind, " has no version ", version);
  return object.at("state");
}

Record make_object(std::string_view kind, Record::Map state, Record::Map parameters) {
  Record::Map entries = kind_and_version(kind);
  put(entries, "parameters", std::move(parameters));
  put(entries, "state", std::move(state));
  return {std::move(entries)};
}

Record make_held(std::string_view kind, Record saved) {
  Record::Map entries = kind_and_version(kind);
  put(entries, "state", std::move(saved));
  return {std::move(entries)};
}

Guarantee read_guarantee(const Record& object) {
  const Record& state = state_of(object, "Guarantee");
  Guarantee guarantee;
  saving::read_into(state.at("kind"), guarantee.kind);
  saving::read_into(state.at("statement"), guarantee.statement);
  saving::read_into(state.at("assumptions").at("items"), guarantee.assumptions);
  return guarantee;
}

Record make_guarantee(const Guarantee& guarantee) {
  Record::Map tuple;
  put(tuple, "kind", std::string("tuple"));
  put(tuple, "items", to_record(guarantee.assumptions));
  Record::Map state;
  put(state, "kind", to_record(guarantee.kind));
  put(state, "statement", guarantee.statement);
  put(state, "assumptions", std::move(tuple));
  return make_object("Guarantee", std::move(state));
}

std::vector<Column> read_encoder(const Record& object) {
  const Record& state = state_of(object, "Encoder");
  const Record::List& names = state.at("names").list();
  const Record::List& categories = state.at("categories").list();
  core::require(names.size() == categories.size(), "an encoder has ", names.size(), " names for ",
                categories.size(), " columns");
  std::vector<Column> columns(names.size());
  for (Index k = 0; k < std::ssize(columns); ++k) {
    columns[k].name = names[k].text();
    if (categories[k].is_nothing()) continue;
    columns[k].kind = ColumnKind::categorical;
    saving::read_into(categories[k], columns[k].categories);
  }
  core::require_columns(columns);
  return columns;
}

Record make_encoder(std::span<const Column> columns) {
  Record::List names;
  Record::List categories;
  for (const Column& column : columns) {
    names.push_back(to_record(column.name));
    const bool numeric = column.kind == ColumnKind::numeric;
    categories.push_back(numeric ? Record{} : to_record(column.categories));
  }
  Record::Map state;
  put(state, "names", std::move(names));
  put(state, "categories", std::move(categories));
  return make_object("Encoder", std::move(state));
}

}  // namespace leaveout::conformal::serving
