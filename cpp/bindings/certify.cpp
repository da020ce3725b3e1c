#include <pybind11/functional.h>

#include "certify/ballots.hpp"
#include "convert.hpp"
#include "leaveout/certify/interval.hpp"
#include "leaveout/certify/learned_vote.hpp"
#include "leaveout/certify/markov_chain.hpp"
#include "leaveout/certify/series.hpp"
#include "leaveout/certify/spaced_sample.hpp"

namespace leaveout::bindings {
namespace {

using namespace certify;
using namespace py::literals;
using Integers = ArrayOf<std::int64_t>;
using MaybeIndex = std::optional<Index>;

template <class T>
py::array_t<T> copy_of(std::span<const T> values) {
  return py::array_t<T>(std::ssize(values), values.data());
}

py::dict named(const std::vector<Term>& terms) {
  py::dict values;
  for (const Term& term : terms) values[term.name.c_str()] = term.value;
  return values;
}

// Results become the keyword arguments of their Python classes.
template <class Result>
py::dict shared_fields(const Result& result) {
  return py::dict("upper"_a = result.upper, "estimate"_a = result.estimate,
                  "effective_size"_a = result.effective_size, "method"_a = result.method,
                  "confidence_level"_a = result.confidence_level, "n_samples"_a = result.n_samples,
                  "block_length"_a = result.block_length,
                  "guarantee"_a = to_python(result.guarantee));
}

py::dict fields(const Certificate& result) {
  py::dict values = shared_fields(result);
  values["raw_bound"] = result.raw_bound;
  values["vacuous"] = result.vacuous;
  values["reason"] = result.reason;
  values["rows_needed"] = result.rows_needed;
  values["terms"] = named(result.terms);
  values["budget"] = named(result.budget);
  return values;
}

py::dict fields(const ErrorInterval& result) {
  py::dict values = shared_fields(result);
  values["lower"] = result.lower;
  values["warnings"] = result.warnings;
  return values;
}

void bind_models(py::module_& module) {
  py::class_<Dependence>(module, "Dependence")
      .def("beta", &Dependence::beta, py::call_guard<py::gil_scoped_release>());
  py::class_<Independent, Dependence>(module, "Independent").def(py::init());
  py::class_<GeometricMixing, Dependence>(module, "GeometricMixing")
      .def(py::init<double, double>());
  py::class_<BetaMixing, Dependence>(module, "BetaMixing").def(py::init<MixingCurve>());
  py::class_<ReversibleChain, Dependence>(module, "ReversibleChain")
      .def(py::init<double, MaybeIndex>());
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
py::dict certify_ballots(const ArrayOf<Label>& votes, const ArrayOf<Label>& y, const Array& weights,
                         const Dependence& model, const VoteOptions& options,
                         const Execution& run) {
  VoteCertificate result = without_gil(
      [&] { return certify_vote(matrix(votes), vector(y), vector(weights), model, options, run); });
  py::dict values = fields(result);
  values["margins"] = to_numpy(std::move(result.margins));
  values["divergence"] = result.divergence;
  values["committee"] = py::none();
  if (const std::optional<Committee> best = result.committee) {
    values["committee"] = py::make_tuple(best->size, best->most_right);
  }
  return values;
}

// Methods arrive as their position in the enumeration.
void bind_options(py::module_& module) {
  py::class_<ErrorOptions>(module, "ErrorOptions")
      .def(py::init([](double level, int method, MaybeIndex gap) {
        return ErrorOptions{level, static_cast<ErrorMethod>(method), gap};
      }));
  py::class_<VoteOptions>(module, "VoteOptions")
      .def(py::init([](Index class_size, double level, int method, double margin, MaybeIndex length,
                       std::uint64_t seed) {
        return VoteOptions{class_size, level,  static_cast<VoteMethod>(method),
                           margin,     length, seed};
      }));
  py::class_<IntervalOptions>(module, "IntervalOptions")
      .def(py::init([](double level, int method, MaybeIndex length, Index resamples,
                       std::uint64_t seed) {
        return IntervalOptions{level, static_cast<IntervalMethod>(method), length, resamples, seed};
      }));
}

}  // namespace

void bind_certify(py::module_&& module) {
  bind_models(module);
  bind_options(module);
  module.def("spaced_sample", [](Index n, const Dependence& model, double level, MaybeIndex gap,
                                 const Execution& run) {
    SpacedSample sample = without_gil([&] { return spaced_sample(n, model, {level, gap}, run); });
    return py::dict("rows"_a = to_numpy(std::move(sample.rows)), "spacing"_a = sample.spacing,
                    "confidence_level"_a = sample.confidence_level,
                    "guarantee"_a = to_python(sample.guarantee));
  });
  module.def("certify_error", [](const Array& errors, const Dependence& model,
                                 const ErrorOptions& options, const Execution& run) {
    return fields(without_gil([&] { return certify_error(vector(errors), model, options, run); }));
  });
  module.def("certified_interval", [](const Array& errors, const Dependence& model,
                                      const ErrorOptions& options, const Execution& run) {
    return fields(without_gil([&] { return error_interval(vector(errors), model, options, run); }));
  });
  module.def("error_interval", [](const Array& errors, const IntervalOptions& options,
                                  const Execution& run) {
    return fields(without_gil([&] { return error_interval(vector(errors), options, run); }));
  });
  module.def("certify_narrow_vote", &certify_ballots<std::int8_t>);
  module.def("certify_wide_vote", &certify_ballots<std::int32_t>);
  module.def("rademacher_complexity", [](const ArrayOf<std::int8_t>& votes,
                                         const ArrayOf<std::int8_t>& y, const Execution& run) {
    const Ballots<std::int8_t> ballots{matrix(votes), vector(y)};
    core::require_same_rows("votes", ballots.votes.rows, "y", std::ssize(ballots.labels));
    return without_gil(
        [&] { return rademacher_complexity(ballots, 1, ballots.votes.rows, 0, run); });
  });
  module.def("integrated_time", [](const Array& x, const Execution& run) {
    return without_gil([&] { return integrated_time(vector(x), run); });
  });
  module.def("autocorrelation", [](const Array& x, Index max_lag, const Execution& run) {
    return to_numpy(without_gil([&] { return autocorrelation(vector(x), max_lag, run); }));
  });
}

}  // namespace leaveout::bindings
