#include "convert.hpp"
#include "levelset_fields.hpp"
#include "names.hpp"
#include "record.hpp"

namespace leaveout::bindings {
namespace {

using namespace levelset;
using Bytes = ArrayOf<std::uint8_t>;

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

template <class Model>
py::array predict_from(const Record& model, const Array& x, const Execution& execution) {
  return to_numpy(without_gil([&] { return predict(read<Model>(model), matrix(x), execution); }));
}

}  // namespace

void bind_levelset(py::module_&& module) {
  module.attr("ENOUGH_DRAWS") = kEnoughDraws;
  module.attr("FEWEST_DRAWS") = kFewestDraws;
  module.attr("MOST_DRAWS") = kMostDraws;
  module.attr("MOST_LABELS") = kMostLabels;
  module.attr("RULE_CLASSES") = names_of<RuleClass>();
  module.def("fit_means", [](const Array& predictions, const Array& y, const Record& settings,
                             const py::object& custom_loss, const Execution& execution) {
    auto options = read<MlsaOptions>(settings);
    if (!custom_loss.is_none()) options.custom_loss = to_custom_loss(custom_loss);
    return to_record(
        without_gil([&] { return mlsa(matrix(predictions), vector(y), options, execution); }));
  });
  module.def(
      "fit_density", [](const Array& values, const Record& tolerances, const Execution& execution) {
        return to_record(without_gil(
            [&] { return mlsa_density(matrix(values), read<Tolerances>(tolerances), execution); }));
      });
  module.def("fit_votes", [](const py::array& array, const ArrayOf<std::int64_t>& y,
                             const Record& tolerances, const Execution& execution) {
    const Votes votes = kToVotes(array);
    return to_record(without_gil(
        [&] { return mlsa_votes(votes, vector(y), read<Tolerances>(tolerances), execution); }));
  });
  module.def("fit_rules",
             [](const Array& x, const Bytes& y, const Record& options, const Execution& execution) {
               return to_record(without_gil([&] {
                 return mlsa_rules(matrix(x), vector(y), read<RuleOptions>(options), execution);
               }));
             });
  module.def("fit_logistic", [](const Array& x, const Bytes& y, const Record& options,
                                const Execution& execution) {
    return to_record(without_gil([&] {
      return mlsa_logistic(matrix(x), vector(y), read<LogisticOptions>(options), execution);
    }));
  });
  module.def(
      "predict_votes", [](const Record& model, const py::array& array, const Execution& execution) {
        const Votes votes = kToVotes(array);
        return to_numpy(
            without_gil([&] { return predict_votes(read<Ensemble>(model), votes, execution); }));
      });
  module.def("level_weights",
             [](const Record& model) { return to_numpy(level_weights(read<Ensemble>(model))); });
  module.def("mean_weights",
             [](const Record& model) { return to_numpy(mean_weights(read<Ensemble>(model))); });
  module.def("predict_means", &predict_from<Ensemble>);
  module.def("predict_rules", &predict_from<RuleModel>);
  module.def("predict_logistic", &predict_from<LogisticModel>);
}

}  // namespace leaveout::bindings
