#include "conformal/serving/estimator.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "saving/fields.hpp"

namespace leaveout::conformal::serving {

using saving::to_record;

void rethrow_with_name(const std::filesystem::path& path) {
  const std::string name = core::join("'", path.string(), "' ");
  try {
    throw;
  } catch (const Refusal& refusal) {
    throw InvalidArgument(name + refusal.what());
  } catch (const SizeLimitExceeded& error) {
    throw SizeLimitExceeded(core::join(name, "cannot be opened: ", error.what()));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(core::join(name, "cannot be opened: ", error.what(),
                                     ". If it is damaged, restore the file or fit again"));
  }
}

const Record& fitted_state(const Record& record, std::string_view kind, std::string_view loader,
                           std::span<const char* const> parameters) {
  core::require<Refusal>(kind_of(record) == kind, "holds a ", kind_of(record), "; ", loader,
                         " opens only a ", kind);
  const Record& state = state_of(record, kind);
  for (const auto& entry : record.at("parameters").map()) {
    core::require<Refusal>(std::ranges::find(parameters, entry.first) != parameters.end(), "gives ",
                           kind, " the unknown parameter ", entry.first, "; upgrade leaveout");
  }
  core::require<Refusal>(state.find("_method_") != nullptr, "holds a ", kind,
                         " that is not fitted; fit it before saving");
  return state;
}

std::vector<Cell> read_strata(const Record& state) {
  if (state.at("strata_").is_nothing()) return {};
  std::vector<Cell> strata = read_labels(state.at("strata_"), "strata");
  core::require(find_labels(strata).size() == strata.size(), "a stratum is named twice");
  return strata;
}

void rename_columns(std::vector<Column>& columns, const Record& state) {
  const Record* names = state.find("feature_names_in_");
  if (names == nullptr) return;
  const std::vector<Cell> labels = read_labels(*names, "column names");
  core::require(labels.size() == columns.size(), "the columns disagree with their names");
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const auto* name = std::get_if<std::string>(&labels[k]);
    core::require(name != nullptr, "the name of column ", k, " is not text");
    columns[k].name = *name;
  }
}

const Record& native_inputs(const Record& object) {
  const Record& state = state_of(object, "Inputs");
  if (const Record& preprocessor = state.at("preprocessor"); !preprocessor.is_nothing()) {
    throw Refusal(core::join("has the preprocessor ", name_of(preprocessor),
                             ", which needs Python; fit again without it"));
  }
  core::require(state.at("encoder").is_nothing(), "only a Python model takes an encoder");
  return state;
}

std::vector<Index> number_strata(const std::vector<Cell>& known, const std::vector<Cell>& strata,
                                 Index n_rows) {
  if (known.empty()) {
    core::require(strata.empty(),
                  "strata were given, but the model was fitted without them; leave them out");
  } else {
    core::require(n_rows == 0 || !strata.empty(),
                  "the model was fitted with strata; give the stratum of each row");
    core::require_same_rows("strata", std::ssize(strata), "X", n_rows);
  }
  return encode_labels(known, strata);
}

void Columns::add_to(Record::Map& state) const {
  put(state, "n_features_in_", to_record(all.size()));
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Column& column : all) names.push_back(column.name);
  put(state, "_column_names_", named ? to_record(names) : Record{});
  if (!named) return;
  const std::vector<Cell> labels(names.begin(), names.end());
  put(state, "feature_names_in_", make_labels(labels));
}

Columns checked_columns(const std::vector<Column>& given, Index n_encoded) {
  Columns columns{given, !given.empty()};
  for (Index k = 0; k < n_encoded && !columns.named; ++k)
    columns.all.push_back({std::to_string(k)});
  const Index width = std::ssize(encoded_variables(columns.all));
  core::require(width == n_encoded, "columns encode as ", width,
                " numbers but the model was fitted on ", n_encoded,
                "; pass the columns that were given to encode_rows");
  return columns;
}

Record make_inputs(Record noise) {
  Record::Map inputs;
  put(inputs, "preprocessor", Record{});
  put(inputs, "dense", true);
  put(inputs, "encoder", Record{});
  put(inputs, "noise", std::move(noise));
  return make_object("Inputs", std::move(inputs));
}

Record make_partition(Strata training_strata, Record scored_strata) {
  std::vector<std::uint8_t> flags;
  for (const Index stratum : training_strata) flags.push_back(stratum == kUnscored ? 0 : 1);
  saving::Array scored = saving::array_of(std::move(flags), {std::ssize(training_strata)});
  scored.element = saving::Element::boolean;
  Record::Map state;
  put(state, "scored", std::move(scored));
  put(state, "strata", std::move(scored_strata));
  return make_object("Partition", std::move(state));
}

}  // namespace leaveout::conformal::serving
