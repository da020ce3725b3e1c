// Results and fitted models cross as dicts of arrays and numbers.
#include <optional>
#include <string>
#include <variant>

#include "convert.hpp"
#include "leaveout/levelset/logistic.hpp"
#include "leaveout/levelset/mlsa.hpp"
#include "leaveout/levelset/rules.hpp"

namespace leaveout::bindings {
namespace {

using namespace levelset;
using namespace py::literals;
using Bytes = ArrayOf<std::uint8_t>;
using Grid = std::variant<std::string, Array>;

template <class T>
std::vector<T> copy_of(const py::handle& values) {
  const auto array = values.cast<ArrayOf<T>>();
  return {array.data(), array.data() + array.size()};
}

Tolerances to_tolerances(const Grid& grid) {
  using enum Tolerances::Kind;
  if (const auto* name = std::get_if<std::string>(&grid))
    return {*name == "theory" ? theory : automatic};
  return {given, copy_of<double>(std::get<Array>(grid))};
}

template <class Vote, class... Others>
Votes to_votes(const py::array& array) {
  if (py::isinstance<ArrayOf<Vote>>(array)) {
    return matrix(py::reinterpret_borrow<ArrayOf<Vote>>(array));
  }
  if constexpr (sizeof...(Others) > 0) return to_votes<Others...>(array);
  throw InvalidArgument("votes must be a C-ordered array of integers");
}
constexpr auto kToVotes =
    to_votes<std::int8_t, std::uint8_t, std::int16_t, std::int32_t, std::int64_t>;

// The Python function gets copies, which it may keep or change.
CustomLoss to_custom_loss(py::handle function) {
  return [function](VectorView y, MatrixView predictions, View<double> losses) {
    const py::gil_scoped_acquire acquired;
    const Array given =
        function(to_numpy(Vector(y.begin(), y.end())), to_numpy(Matrix(predictions)));
    core::require(given.size() == losses.rows * losses.cols, "loss must keep its input's shape");
    std::copy_n(given.data(), given.size(), losses.data);
  };
}

py::dict to_dict(const Summary& summary) {
  return py::dict("loo_error"_a = summary.loo_error, "best_error"_a = summary.best_error,
                  "oracle_bound"_a = summary.oracle_bound, "n_candidates"_a = summary.n_candidates,
                  "tolerances"_a = to_numpy(summary.tolerances),
                  "level_sizes"_a = to_numpy(summary.level_sizes),
                  "growth"_a = to_numpy(summary.growth),
                  "tolerance_errors"_a = to_numpy(summary.tolerance_errors),
                  "guarantee"_a = to_python(summary.guarantee));
}

template <class Prediction>
py::tuple to_tuple(MlsaResult<Prediction> result) {
  py::dict report = to_dict(result);
  report["loo_predictions"] = to_numpy(std::move(result.loo_predictions));
  report["candidate_errors"] = to_numpy(std::move(result.candidate_errors));
  const Ensemble& fitted = result.model;
  return py::make_tuple(
      report,
      py::dict("loss"_a = static_cast<int>(fitted.loss), "n_candidates"_a = fitted.n_candidates,
               "members"_a = to_numpy(fitted.sets.members), "sizes"_a = to_numpy(fitted.sets.sizes),
               "smoothing"_a = fitted.smoothing));
}

Ensemble to_ensemble(const py::dict& state) {
  return {static_cast<Loss>(state["loss"].cast<int>()),
          state["n_candidates"].cast<Index>(),
          {copy_of<Index>(state["members"]), copy_of<Index>(state["sizes"])},
          state["smoothing"].cast<double>()};
}

py::tuple to_tuple(RuleResult result) {
  py::dict report = to_dict(result);
  report["loo_predictions"] = to_numpy(std::move(result.loo_predictions));
  const RuleModel& model = result.model;
  return py::make_tuple(
      report, py::dict("rule_class"_a = static_cast<int>(model.rule_class),
                       "n_rows"_a = model.n_rows, "n_positives"_a = model.n_positives,
                       "best_loss"_a = model.best_loss, "tolerances"_a = to_numpy(model.tolerances),
                       "offsets"_a = to_numpy(model.offsets), "cuts"_a = to_numpy(model.cuts),
                       "balances"_a = to_numpy(model.balances), "groups"_a = to_numpy(model.groups),
                       "labels"_a = to_numpy(model.labels), "bins"_a = to_numpy(model.bins)));
}

RuleModel to_rule_model(const py::dict& state) {
  return {static_cast<RuleClass>(state["rule_class"].cast<int>()),
          state["n_rows"].cast<Index>(),
          state["n_positives"].cast<Index>(),
          state["best_loss"].cast<Index>(),
          copy_of<double>(state["tolerances"]),
          copy_of<Index>(state["offsets"]),
          copy_of<double>(state["cuts"]),
          copy_of<Index>(state["balances"]),
          copy_of<Index>(state["groups"]),
          copy_of<std::uint8_t>(state["labels"]),
          copy_of<std::uint16_t>(state["bins"])};
}

py::tuple to_tuple(LogisticResult result) {
  LogisticModel& model = result.model;
  return py::make_tuple(
      py::dict(
          "loo_predictions"_a = to_numpy(result.loo_predictions),
          "monte_carlo_errors"_a = to_numpy(result.monte_carlo_errors),
          "effective_sizes"_a = to_numpy(result.effective_sizes),
          "resampled_rows"_a = to_numpy(result.resampled_rows), "loo_error"_a = result.loo_error,
          "loo_monte_carlo_error"_a = result.loo_monte_carlo_error,
          "best_error"_a = result.best_error, "oracle_bound"_a = result.oracle_bound,
          "tolerances"_a = to_numpy(model.tolerances), "guarantee"_a = to_python(result.guarantee)),
      py::dict("centers"_a = to_numpy(model.centers), "scales"_a = to_numpy(model.scales),
               "fit_intercept"_a = model.fit_intercept, "tolerances"_a = to_numpy(model.tolerances),
               "draws"_a = to_numpy(std::move(model.draws)),
               "excesses"_a = to_numpy(model.excesses), "weights"_a = to_numpy(model.weights)));
}

LogisticModel to_logistic_model(const py::dict& state) {
  return {copy_of<double>(state["centers"]),
          copy_of<double>(state["scales"]),
          state["fit_intercept"].cast<bool>(),
          copy_of<double>(state["tolerances"]),
          Matrix(matrix(state["draws"].cast<Array>())),
          copy_of<double>(state["excesses"]),
          copy_of<double>(state["weights"])};
}

template <auto ToModel>
py::array predict_from(const py::dict& state, const Array& x, const Execution& execution) {
  const auto model = ToModel(state);
  return to_numpy(without_gil([&] { return predict(model, matrix(x), execution); }));
}

}  // namespace

void bind_levelset(py::module_&& module) {
  module.attr("ENOUGH_DRAWS") = kEnoughDraws;
  module.attr("MOST_LABELS") = kMostLabels;
  module.def("fit_means", [](const Array& predictions, const Array& y, const py::object& loss,
                             const Grid& grid, std::optional<std::pair<double, double>> range,
                             const Execution& execution) {
    MlsaOptions options{
        .loss = Loss::custom, .tolerances = to_tolerances(grid), .label_range = range};
    if (py::isinstance<py::str>(loss)) {
      const auto name = loss.cast<std::string>();
      options.loss = name == "log_loss"        ? Loss::log_loss
                     : name == "squared_error" ? Loss::squared_error
                                               : Loss::absolute_error;
    } else {
      options.custom_loss = to_custom_loss(loss);
    }
    return to_tuple(
        without_gil([&] { return mlsa(matrix(predictions), vector(y), options, execution); }));
  });
  module.def("fit_density", [](const Array& values, const Grid& grid, const Execution& execution) {
    const Tolerances tolerances = to_tolerances(grid);
    return to_tuple(
        without_gil([&] { return mlsa_density(matrix(values), tolerances, execution); }));
  });
  module.def("fit_votes", [](const py::array& array, const ArrayOf<std::int64_t>& y,
                             const Grid& grid, const Execution& execution) {
    const Tolerances tolerances = to_tolerances(grid);
    const Votes votes = kToVotes(array);
    return to_tuple(
        without_gil([&] { return mlsa_votes(votes, vector(y), tolerances, execution); }));
  });
  module.def("fit_rules", [](const Array& x, const Bytes& y, std::string_view name,
                             const Grid& grid, const Execution& execution) {
    using enum RuleClass;
    const RuleOptions options{name == "stumps"  ? stumps
                              : name == "pairs" ? pairs
                                                : intervals,
                              to_tolerances(grid)};
    return to_tuple(
        without_gil([&] { return mlsa_rules(matrix(x), vector(y), options, execution); }));
  });
  module.def("fit_logistic", [](const Array& x, const Bytes& y, double radius, bool fit_intercept,
                                const Grid& grid, Index n_draws, std::uint64_t seed,
                                const Execution& execution) {
    const LogisticOptions options{radius, fit_intercept, to_tolerances(grid), n_draws, seed};
    return to_tuple(
        without_gil([&] { return mlsa_logistic(matrix(x), vector(y), options, execution); }));
  });
  module.def("predict_votes", [](const py::dict& state, const py::array& array,
                                 const Execution& execution) {
    const Ensemble ensemble = to_ensemble(state);
    const Votes votes = kToVotes(array);
    return to_numpy(without_gil([&] { return predict_votes(ensemble, votes, execution); }));
  });
  module.def("predict_means", &predict_from<to_ensemble>);
  module.def("predict_rules", &predict_from<to_rule_model>);
  module.def("predict_logistic", &predict_from<to_logistic_model>);
}

}  // namespace leaveout::bindings
