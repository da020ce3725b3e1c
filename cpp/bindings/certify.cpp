#include <pybind11/functional.h>

#include <limits>
#include <memory>

#include "certify/ballots.hpp"
#include "certify_fields.hpp"
#include "convert.hpp"
#include "leaveout/certify/markov_chain.hpp"
#include "names.hpp"
#include "record.hpp"

namespace leaveout::bindings {
namespace {

using namespace certify;
using Integers = ArrayOf<std::int64_t>;

template <class T>
py::array_t<T> copy_of(std::span<const T> values) {
  return py::array_t<T>(std::ssize(values), values.data());
}

template <class Model>
Estimated as_estimated(const Model& model) {
  return Estimated(std::make_shared<Model>(model));
}

void bind_dependence_models(py::module_& module) {
  py::class_<Dependence>(module, "Dependence")
      .def("beta", &Dependence::beta, py::call_guard<py::gil_scoped_release>())
      .def("estimated", &Dependence::estimated);
  py::class_<Independent, Dependence>(module, "Independent").def(py::init());
  py::class_<GeometricMixing, Dependence>(module, "GeometricMixing")
      .def(py::init<double, double>());
  py::class_<BetaMixing, Dependence>(module, "BetaMixing").def(py::init<MixingCurve>());
  py::class_<ReversibleChain, Dependence>(module, "ReversibleChain")
      .def(py::init<double, std::optional<Index>>());
  py::class_<Estimated, Dependence>(module, "Estimated")
      .def(py::init(&as_estimated<GeometricMixing>))
      .def(py::init(&as_estimated<BetaMixing>))
      .def(py::init(&as_estimated<ReversibleChain>));
  py::class_<MarkovChain, Dependence>(module, "MarkovChain")
      .def("transitions",
           [](const MarkovChain& chain) {
             const SparseView p = chain.transitions();
             return py::make_tuple(copy_of(p.values), copy_of(p.columns), copy_of(p.starts));
           })
      .def("stationary", [](const MarkovChain& chain) { return copy_of(chain.stationary()); })
      .def("spectral_gap", &MarkovChain::spectral_gap)
      .def("relaxation_time", &MarkovChain::relaxation_time)
      .def("integrated_time", [](const MarkovChain& chain, const Array& f, const Execution& run) {
        return without_gil([&] { return chain.integrated_time(vector(f), run); });
      });
  module.def("dense_chain", [](const Array& p, const Execution& run) {
    return without_gil([&] { return MarkovChain(matrix(p), run); });
  });
  module.def("sparse_chain", [](const Array& values, const Integers& columns,
                                const Integers& starts, bool estimated, const Execution& run) {
    const SparseView p{vector(starts), vector(columns), vector(values)};
    return without_gil([&] { return MarkovChain(p, estimated, run); });
  });
  module.def("estimate_chain", [](const Integers& states, const Execution& run) {
    return without_gil([&] { return MarkovChain::estimate(vector(states), run); });
  });
}

template <class Label>
Record certify_ballots(const ArrayOf<Label>& votes, const ArrayOf<Label>& y, const Array& weights,
                       const Dependence& model, const Record& options, const Execution& run) {
  return to_record(without_gil([&] {
    return certify_vote(matrix(votes), vector(y), vector(weights), model,
                        read<VoteOptions>(options), run);
  }));
}

}  // namespace

void bind_certify(py::module_&& module) {
  module.attr("FEWEST_RESAMPLES") = kFewestResamples;
  module.attr("LARGEST_INDEX") = std::numeric_limits<Index>::max();
  module.attr("MOST_ROWS") = kMostRows;
  module.attr("ERROR_METHODS") = names_of<ErrorMethod>();
  module.attr("INTERVAL_METHODS") = names_of<IntervalMethod>();
  module.attr("VOTE_METHODS") = names_of<VoteMethod>();
  bind_dependence_models(module);
  module.def("spaced_sample",
             [](Index n, const Dependence& model, const Record& options, const Execution& run) {
               return to_record(without_gil(
                   [&] { return spaced_sample(n, model, read<SpacingOptions>(options), run); }));
             });
  module.def("certify_error", [](const Array& errors, const Dependence& model,
                                 const Record& options, const Execution& run) {
    return to_record(without_gil(
        [&] { return certify_error(vector(errors), model, read<ErrorOptions>(options), run); }));
  });
  module.def("certified_interval", [](const Array& errors, const Dependence& model,
                                      const Record& options, const Execution& run) {
    return to_record(without_gil(
        [&] { return error_interval(vector(errors), model, read<ErrorOptions>(options), run); }));
  });
  module.def(
      "error_interval", [](const Array& errors, const Record& options, const Execution& run) {
        return to_record(without_gil(
            [&] { return error_interval(vector(errors), read<IntervalOptions>(options), run); }));
      });
  module.def("max_relaxation_time",
             [](const Array& errors, double target, double level, const Execution& run) {
               return to_record(without_gil(
                   [&] { return max_relaxation_time(vector(errors), target, level, run); }));
             });
  module.def("certify_narrow_vote", &certify_ballots<std::int8_t>);
  module.def("certify_wide_vote", &certify_ballots<std::int32_t>);
  module.def("integrated_time", [](const Array& x, const Execution& run) {
    return to_record(without_gil([&] { return estimate_integrated_time(vector(x), run); }));
  });
  module.def("autocorrelation", [](const Array& x, Index max_lag, const Execution& run) {
    return to_numpy(without_gil([&] { return autocorrelation(vector(x), max_lag, run); }));
  });
}

}  // namespace leaveout::bindings
