// Reads the record of a ConformalRegressor.
#include <algorithm>
#include <array>

#include "conformal/saved/scores.hpp"
#include "conformal/serving/contents.hpp"
#include "conformal/serving/estimator.hpp"
#include "core/checks.hpp"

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

constexpr std::array kParameters = {
    "estimator",        "method",   "conformity_score", "preprocessor", "adaptive",
    "calibration_size", "n_splits", "random_state",     "n_jobs",       "verbose",
    "label_range",      "cv",       "check_order"};

}  // namespace

LoadedRegressor open_regressor(const Record& record, const Execution& execution) {
  const Record& state = fitted_state(record, "ConformalRegressor", "load_regressor", kParameters);
  const Record& method = state.at("_method_");
  const auto known = std::ranges::find(kMethods, kind_of(method), &KnownMethod::kind);
  core::require<Refusal>(known != kMethods.end(), "holds the method ", kind_of(method),
                         ", which this release does not run in C++; upgrade leaveout");
  auto contents = std::make_shared<LoadedRegressor::Contents>();
  contents->strata = read_strata(state);
  contents->method_name = known->name;
  contents->guarantee = read_guarantee(state.at("guarantee_"));
  if (const Record* range = state.find("_label_range_")) {
    contents->label_range = saving::read<LabelRange>(*range);
    require_within(contents->label_range);
  }
  if (const Record* weighting = state.find("_weighting_"))
    contents->weighting = saving::read<Weighting>(*weighting);
  contents->method =
      known->read(state_of(method, known->kind), std::ssize(contents->strata), execution);
  contents->columns = contents->method->columns();
  rename_columns(contents->columns, state);
  return LoadedRegressor(std::move(contents));
}

}  // namespace serving

LoadedRegressor load_regressor(const std::filesystem::path& path, const Execution& execution) {
  return serving::open_file(path, [&](const saving::Record& record) {
    return serving::open_regressor(record, execution);
  });
}

}  // namespace leaveout::conformal
