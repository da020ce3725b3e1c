#include "convert.hpp"
#include "record.hpp"
#include "sampler.hpp"
#include "voting_fields.hpp"

namespace leaveout::bindings {
namespace {

using namespace leaveout::voting;

void bind_subsamples(py::module_& module) {
  const auto save = [](const Subsamples& self) {
    return to_record(
        SubsamplesArguments{self.n_rows(), self.sizes(), self.seed(), self.pool(), self.series()});
  };
  const auto restore = [](const Record& state) {
    auto [n_rows, sizes, seed, pool, series] = read<SubsamplesArguments>(state);
    return Subsamples(n_rows, std::move(sizes), seed, pool, series);
  };
  py::class_<Subsamples>(module, "Subsamples")
      .def("__len__", &Subsamples::count)
      .def("rows", [](const Subsamples& self, Index b) { return to_numpy(self.rows(b)); })
      .def("size", [](const Subsamples& self, Index b) { return self.sizes().at(b); })
      .def(py::pickle(save, restore));
  py::class_<Sampler>(module, "Sampler")
      .def(py::init<const Subsamples&, std::vector<py::array>>(), py::keep_alive<1, 2>())
      .def("take", &Sampler::take);
  module.def("nominate",
             [](const std::vector<Index>& labels) { return to_record(nominate(labels)); });
}

void bind_move(py::module_& module) {
  module.def("plan_move", [](Index n_rows, const Record& options) {
    return plan_move(n_rows, read<MoveOptions>(options));
  });
  module.def("count_move", [](const Subsamples& subsamples, const Record& nominations) {
    return to_record(count_move(subsamples, read<Nominations>(nominations)));
  });
  module.def("tail_bound", [](double p_best, double p_bad, const Record& sizes, bool logarithm) {
    const auto bound = logarithm ? log_vote_tail_bound : vote_tail_bound;
    return without_gil([&] { return bound(p_best, p_bad, read<VoteSizes>(sizes)); });
  });
}

void bind_rove(py::module_& module) {
  py::class_<RovePlan>(module, "RovePlan")
      .def(py::init([](Index n_rows, const Record& options) {
        return RovePlan(n_rows, read<RoveOptions>(options));
      }))
      .def_property_readonly("candidates", &RovePlan::candidates)
      .def_property_readonly("votes", &RovePlan::votes)
      .def_property_readonly("calibration", &RovePlan::calibration);
  module.def("count_rove", [](const RovePlan& plan, const Record& nominations,
                              const py::function& losses, const Execution& execution) {
    Array block;
    const auto call = [&](Rows rows) {
      const py::gil_scoped_acquire acquired;
      block = Array();
      block = losses(to_numpy(std::vector(rows.begin(), rows.end()))).cast<Array>();
      return matrix(block);
    };
    return to_record(without_gil(
        [&] { return count_rove(plan, read<Nominations>(nominations), call, execution); }));
  });
}

void bind_least_squares(py::module_& module) {
  // Python keeps only the winner, so the other candidates stay behind.
  module.def("rove_least_squares", [](const Array& x, const Array& y, const Record& loss,
                                      const Record& options, const Execution& execution) {
    auto result = without_gil([&] {
      return rove_least_squares(matrix(x), vector(y), read<RegressionLoss>(loss),
                                read<RoveOptions>(options), execution);
    });
    Record winner = to_record(result.winner());
    return std::pair(std::move(winner), to_record<RoveVote>(std::move(result)));
  });
  module.def("fit_least_squares", [](const Array& x, const Array& y, const Subsamples& subsamples,
                                     const Execution& execution) {
    return to_record(without_gil(
        [&] { return fit_least_squares(matrix(x), vector(y), subsamples, execution); }));
  });
  module.def("predict", [](const Record& fit, const Array& x, const Execution& execution) {
    return to_numpy(
        without_gil([&] { return predict(read<LinearModel>(fit), matrix(x), execution); }));
  });
}

void bind_refit(py::module_& module) {
  module.def("options_before_refit", [](Index n_rows, Index n_features, const Record& options) {
    return to_record(options_before_refit(n_rows, n_features, read<RoveOptions>(options)));
  });
  module.def("refit_least_squares",
             [](const Array& x, const Array& y, const Record& winner, Index winner_size,
                const Record& options, const Execution& execution) {
               auto result = without_gil([&] {
                 return refit_least_squares(matrix(x), vector(y), read<LinearModel>(winner),
                                            winner_size, read<RefitOptions>(options), execution);
               });
               Record fit = to_record(result.fit);
               return std::pair(std::move(fit), to_record<RefitReport>(std::move(result)));
             });
  module.def(
      "run_refit", [](const Array& y, Index winner_size, const py::function& residuals,
                      const py::function& fit, const Record& options, const Execution& execution) {
        const VectorView labels = vector(y);
        const auto write_residuals = [&](std::span<double> target) {
          const py::gil_scoped_acquire acquired;
          const auto array = residuals().cast<Array>();
          const VectorView values = vector(array);
          core::require_same_rows("the residuals", std::ssize(values), "y", std::ssize(target));
          std::ranges::copy(values, target.begin());
        };
        const auto fit_without = [&](Rows dropped) {
          const py::gil_scoped_acquire acquired;
          fit(to_numpy(kept_rows(std::ssize(labels), dropped)));
          return true;
        };
        return to_record(without_gil([&] {
          return run_refit(labels, winner_size, {write_residuals, fit_without},
                           read<RefitOptions>(options), execution);
        }));
      });
  module.def("lost_category_warning", [](const Array& x, const std::vector<Index>& dropped,
                                         const std::vector<std::string>& names) {
    return without_gil([&] { return lost_category_warning(matrix(x), dropped, names); });
  });
}

}  // namespace

void bind_voting(py::module_&& module) {
  module.attr("ABSTAINED") = kAbstained;
  module.attr("MOST_CANDIDATES") = kMostCandidates;
  module.attr("MOST_SUBSAMPLES") = kMostSubsamples;
  module.attr("MOST_TAIL_BOUND_SIZE") = kMostTailBoundSize;
  bind_subsamples(module);
  bind_move(module);
  bind_rove(module);
  bind_least_squares(module);
  bind_refit(module);
}

}  // namespace leaveout::bindings
