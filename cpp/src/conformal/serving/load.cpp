// Reads the record of a ConformalRegressor.
#include <algorithm>
#include <array>

#include "conformal/saved/scores.hpp"
#include "conformal/serving/contents.hpp"
#include "core/checks.hpp"
#include "saving/archive.hpp"

namespace leaveout::conformal {
namespace serving {
namespace {

struct KnownMethod {
  std::string_view kind;
  std::string_view name;
  ReadMethod* read;
};

constexpr std::array<KnownMethod, 10> kMethods = {{
    {"Exact", "exact", read_exact},
    {"ExactHuber", "exact", read_exact_huber},
    {"LeaveOneOut", "loo", read_leave_one_out},
    {"ReplaceOne", "replace_one", read_replace_one},
    {"Full", "full", read_full},
    {"Local", "local", read_local},
    {"Split", "split", read_split},
    {"Cross", "cross", read_cross},
    {"MultiSplit", "multi_split", read_multi_split},
    {"ExchangeableSplit", "exchangeable_split", read_exchangeable_split},
}};

// None of these changes an answer once the model is fitted. One from a later release might.
constexpr std::array kParameters = {"estimator",    "method",       "conformity_score",
                                    "preprocessor", "adaptive",     "calibration_size",
                                    "n_splits",     "random_state", "n_jobs",
                                    "verbose",      "label_range",  "cv"};

const Record& fitted_state(const Record& record) {
  core::require<Refusal>(kind_of(record) == "ConformalRegressor", "holds a ", kind_of(record),
                         "; load_regressor opens only a ConformalRegressor");
  const Record& state = state_of(record, "ConformalRegressor");
  for (const auto& entry : record.at("parameters").map()) {
    core::require<Refusal>(std::ranges::find(kParameters, entry.first) != kParameters.end(),
                           "gives ConformalRegressor the unknown parameter ", entry.first,
                           "; upgrade leaveout");
  }
  core::require<Refusal>(state.find("_method_") != nullptr,
                         "holds a ConformalRegressor that is not fitted; fit it before saving");
  return state;
}

std::vector<Cell> read_strata(const Record& names) {
  if (names.is_nothing()) return {};
  std::vector<Cell> strata = read_labels(names, "strata");
  core::require(find_labels(strata).size() == strata.size(), "a stratum is named twice");
  return strata;
}

// A model that was fitted or tuned elsewhere may know the columns by other names, or by none.
void rename_columns(std::vector<Column>& columns, const Record& feature_names) {
  const std::vector<Cell> labels = read_labels(feature_names, "column names");
  core::require(labels.size() == columns.size(), "the columns disagree with their names");
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const auto* name = std::get_if<std::string>(&labels[k]);
    core::require(name != nullptr, "the name of column ", k, " is not text");
    columns[k].name = *name;
  }
}

}  // namespace

LoadedRegressor open_regressor(const Record& record, const Execution& execution) {
  const Record& state = fitted_state(record);
  const Record& method = state.at("_method_");
  const auto known = std::ranges::find(kMethods, kind_of(method), &KnownMethod::kind);
  core::require<Refusal>(known != kMethods.end(), "holds the method ", kind_of(method),
                         ", which this release does not run in C++; upgrade leaveout");
  auto contents = std::make_shared<LoadedRegressor::Contents>();
  contents->strata = read_strata(state.at("strata_"));
  contents->method_name = known->name;
  contents->guarantee = read_guarantee(state.at("guarantee_"));
  if (const Record* range = state.find("_label_range_")) {
    contents->label_range = saving::read<LabelRange>(*range);
    require_within(contents->label_range);
  }
  contents->method =
      known->read(state_of(method, known->kind), std::ssize(contents->strata), execution);
  contents->columns = contents->method->columns();
  if (const Record* names = state.find("feature_names_in_")) {
    rename_columns(contents->columns, *names);
  }
  return LoadedRegressor(std::move(contents));
}

}  // namespace serving

LoadedRegressor load_regressor(const std::filesystem::path& path, const Execution& execution) {
  const saving::Record record = saving::read_archive(path);
  const std::string name = core::join("'", path.string(), "' ");
  try {
    return serving::open_regressor(record, execution);
  } catch (const serving::Refusal& refusal) {
    throw InvalidArgument(name + refusal.what());
  } catch (const SizeLimitExceeded& error) {
    throw SizeLimitExceeded(core::join(name, "cannot be opened: ", error.what()));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(core::join(name, "cannot be opened: ", error.what(),
                                     ". If it is damaged, restore the file or fit again"));
  }
}

}  // namespace leaveout::conformal
