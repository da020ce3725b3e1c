#include "conformal.hpp"
#include "leaveout/conformal/bagging.hpp"
#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/multi_split.hpp"
#include "leaveout/conformal/sgd.hpp"

namespace leaveout::bindings {

template <>
struct Fields<conformal::HuberOptions> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(alpha), LEAVEOUT_FIELD(epsilon), LEAVEOUT_FIELD(fit_intercept);
    LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(scaling), LEAVEOUT_FIELD(bound);
    LEAVEOUT_FIELD(max_iterations);
  }
};

template <>
struct Fields<conformal::HuberSolution> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(weights), LEAVEOUT_FIELD(residuals), LEAVEOUT_FIELD(gradient);
    LEAVEOUT_FIELD(metric), LEAVEOUT_FIELD(metric_norms), LEAVEOUT_FIELD(plain_norms);
    LEAVEOUT_FIELD(iterations), LEAVEOUT_FIELD(converged);
  }
};

template <>
struct Fields<conformal::HuberFit> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(column_offsets), LEAVEOUT_FIELD(target_offset);
    LEAVEOUT_FIELD(rows), LEAVEOUT_FIELD(whitener), LEAVEOUT_FIELD(features);
    LEAVEOUT_FIELD(solution);
  }
};

template <>
struct Fields<conformal::SgdOptions> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(learning_rate), LEAVEOUT_FIELD(epochs), LEAVEOUT_FIELD(epsilon);
    LEAVEOUT_FIELD(fit_intercept), LEAVEOUT_FIELD(hidden_layers), LEAVEOUT_FIELD(activation);
    LEAVEOUT_FIELD(bound), LEAVEOUT_FIELD(max_norm), LEAVEOUT_FIELD(scaling);
    LEAVEOUT_FIELD(target_center), LEAVEOUT_FIELD(target_scale), LEAVEOUT_FIELD(seed);
    LEAVEOUT_FIELD(initial_weights);
  }
};

template <>
struct Fields<conformal::SgdFit> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(cols), LEAVEOUT_FIELD(weights), LEAVEOUT_FIELD(norms);
  }
};

namespace {

using namespace conformal;

using Blocks = std::vector<std::tuple<Indices, Array, Array, Array>>;

std::vector<StabilityBound> from_blocks(const Blocks& blocks) {
  std::vector<StabilityBound> bounds;
  for (const auto& [rows, train, test, own] : blocks) {
    StabilityBound& bound = bounds.emplace_back();
    from_plain(rows, bound.rows), from_plain(train, bound.train);
    from_plain(test, bound.test), from_plain(own, bound.own);
  }
  return bounds;
}

py::list to_blocks(std::vector<StabilityBound> bounds) {
  py::list blocks;
  for (auto& [rows, train, test, own] : bounds) {
    blocks.append(py::make_tuple(to_numpy(std::move(rows)), to_numpy(std::move(train)),
                                 to_numpy(std::move(test)), to_numpy(std::move(own))));
  }
  return blocks;
}

template <class Fit>
py::class_<Fit> bind_fit(py::module_& module, const char* name) {
  return bind_plain<Fit>(module, name)
      .def("predict",
           [](const Fit& fit, const Array& x, const Execution& execution) {
             return to_numpy(without_gil([&] { return predict(fit, matrix(x), execution); }));
           })
      .def("linear_model", [](const Fit& fit) {
        LinearModel model = linear_model(fit);
        return py::make_tuple(to_numpy(std::move(model.coefficients)), model.intercept);
      });
}

void bind_intervals(py::module_& module) {
  module.def("require_bounds", [](const Blocks& blocks, Index n_training, Index n_test) {
    require_bounds(from_blocks(blocks), n_training, n_test);
  });
  module.def("stable_intervals",
             [](const Array& residuals, const Array& predictions, const Blocks& blocks,
                const Request& request, const Array& scales, const Execution& execution) {
               const std::vector<StabilityBound> bounds = from_blocks(blocks);
               return to_numpy(without_gil([&] {
                 return stable_intervals(vector(residuals), vector(predictions), bounds,
                                         view(request), vector(scales), execution);
               }));
             });
}

void bind_huber(py::module_& module) {
  bind_plain<HuberOptions>(module, "HuberOptions");
  bind_fit<HuberFit>(module, "HuberFit")
      .def_property_readonly("iterations",
                             [](const HuberFit& fit) { return fit.solution.iterations; })
      .def_property_readonly("converged",
                             [](const HuberFit& fit) { return fit.solution.converged; })
      .def("stability_bounds",
           [](const HuberFit& fit, const Array& x, int bound, const Execution& execution) {
             return to_blocks(without_gil([&] {
               return stability_bounds(fit, matrix(x), static_cast<HuberBound>(bound), execution);
             }));
           });
  module.def("fit_huber", [](const Array& x, const Array& y, const HuberOptions& options,
                             const Execution& execution) {
    return without_gil([&] { return fit_huber(matrix(x), vector(y), options, execution); });
  });
  module.def("tune_huber", [](const Array& x, const Array& y, Index n_samples,
                              const py::dict& given, const Execution& execution) {
    HuberTuningOptions options{tuning_options(given),
                               given["epsilon"].cast<std::optional<double>>()};
    from_plain(given["bound"], options.bound);
    from_plain(given["count_bound"], options.count_bound);
    return without_gil(
        [&] { return tune_huber(matrix(x), vector(y), n_samples, options, execution); });
  });
}

void bind_sgd(py::module_& module) {
  bind_plain<SgdOptions>(module, "SgdOptions").def(py::init<>());
  bind_fit<SgdFit>(module, "SgdFit")
      .def("stability_bounds", [](const SgdFit& fit, const Array& x, const Execution& execution) {
        return to_blocks(without_gil([&] { return stability_bounds(fit, matrix(x), execution); }));
      });
  module.def("fit_sgd", [](const Array& x, const Array& y, const SgdOptions& options,
                           const Execution& execution) {
    return without_gil([&] { return fit_sgd(matrix(x), vector(y), options, execution); });
  });
  module.def("tune_sgd", [](const Array& x, const Array& y, Index n_samples, const py::dict& given,
                            const Execution& execution) {
    SgdTuningOptions options{given["model"].cast<SgdOptions>(),
                             given["learning_rate"].cast<std::optional<double>>(),
                             given["epsilon"].cast<std::optional<double>>()};
    from_plain(given["variables"], options.variables);
    from_plain(given["count_bound"], options.count_bound);
    return without_gil(
        [&] { return tune_sgd(matrix(x), vector(y), n_samples, options, execution); });
  });
}

void bind_resampling(py::module_& module) {
  module.def("draw_bags", [](Index rows, Index count, Index size, std::uint64_t seed,
                             const Execution& execution) {
    Bags bags = without_gil([&] { return draw_bags(rows, {count, size, seed}, execution); });
    return py::make_tuple(adopt<Index>(std::move(bags.rows), {count, size}), bags.moving_share);
  });
  module.def("bagging_bound",
             [](double share, double low, double high, Index n_training, Index n_test) {
               return to_blocks({bagging_bound(share, low, high, n_training, n_test)});
             });
  module.def("merge_splits", [](const Array& lower, const Array& upper, const Array& fallback,
                                bool every_prefix, const Execution& execution) {
    const SplitVote vote = every_prefix ? SplitVote::every_prefix : SplitVote::majority;
    return to_numpy(without_gil([&] {
      return merge_splits(matrix(lower), matrix(upper), vector(fallback), vote, execution);
    }));
  });
}

}  // namespace

void bind_stable(py::module_& module) {
  bind_intervals(module);
  bind_huber(module);
  bind_sgd(module);
  bind_resampling(module);
}

}  // namespace leaveout::bindings
