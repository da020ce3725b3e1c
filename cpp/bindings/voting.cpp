#include <bit>
#include <cstring>

#include "convert.hpp"
#include "leaveout/voting/least_squares.hpp"
#include "leaveout/voting/move.hpp"
#include "leaveout/voting/tail_bound.hpp"

namespace leaveout::bindings {
namespace {

using namespace leaveout::voting;
using namespace pybind11::literals;

// The fields that Python's results share.
template <class Vote>
py::dict common_fields(const Vote& vote) {
  return py::dict("winner_index"_a = vote.winner_index,
                  "vote_shares"_a = to_numpy(vote.vote_shares),
                  "n_abstentions"_a = vote.nominations.n_abstentions, "warnings"_a = vote.warnings,
                  "guarantee"_a = to_python(vote.guarantee));
}

py::dict fields(const RoveVote& vote) {
  py::dict result = common_fields(vote);
  result["median_gaps"] = to_numpy(vote.median_gaps);
  result["candidate_sizes"] = to_numpy(vote.candidate_sizes);
  result["epsilon"] = vote.epsilon;
  return result;
}

py::tuple to_tuple(const LinearModel& fit) {
  return py::make_tuple(to_numpy(fit.coefficients), fit.intercept);
}

// One subsample's rows as bits, and where the next of them goes.
struct Destination {
  std::vector<std::uint64_t> members;
  char* next = nullptr;
};

template <Index kPiece>
void copy_members(const char* from, Index bytes, std::span<Destination> destinations) {
  for (Index word = 0; word < std::ssize(destinations[0].members); ++word) {
    for (Destination& destination : destinations) {
      char* to = destination.next;
      for (std::uint64_t rest = destination.members[word]; rest != 0; rest &= rest - 1) {
        const char* row = from + (word * 64 + std::countr_zero(rest)) * bytes;
        for (Index k = 0; k + kPiece < bytes; k += kPiece) std::memcpy(to + k, row + k, kPiece);
        std::memcpy(to + bytes - kPiece, row + bytes - kPiece, kPiece);
        to += bytes;
      }
      destination.next = to;
    }
  }
}

// Copies subsamples of arrays straight from their bits. Memory bandwidth is the limit, so several
// subsamples share one reading of the arrays, and memory that has been given up is used again.
class Sampler {
 public:
  Sampler(const Subsamples& subsamples, std::vector<py::array> arrays)
      : subsamples_(subsamples), arrays_(std::move(arrays)) {}

  // A list of copies for each of `count` subsamples.
  std::vector<py::list> take(Index first, Index count) {
    core::require_count("count", count, 1, subsamples_.count());
    std::vector<Destination> destinations(count);
    for (Index k = 0; k < count; ++k) destinations[k].members = subsamples_.members(first + k);
    stores_.resize(count * arrays_.size());
    auto store = stores_.begin();
    std::vector<py::list> taken(count);
    for (const py::array& array : arrays_) {
      core::require(array.ndim() > 0 && array.shape(0) == subsamples_.n_rows() &&
                        (array.flags() & py::array::c_style) != 0 &&
                        std::string_view("biuf").find(array.dtype().kind()) != std::string::npos,
                    "expected a C-ordered array of numbers with ", subsamples_.n_rows(), " rows");
      for (Index k = 0; k < count; ++k) {
        py::array copy = blank(array, subsamples_.sizes()[first + k], *store++);
        destinations[k].next = static_cast<char*>(copy.mutable_data());
        taken[k].append(copy);
      }
      const Index bytes = array.nbytes() / array.shape(0);
      const auto run = bytes >= 32  ? copy_members<32>
                       : bytes >= 8 ? copy_members<8>
                                    : copy_members<1>;
      if (bytes > 0) run(static_cast<const char*>(array.data()), bytes, destinations);
    }
    return taken;
  }

 private:
  // Every view of a store holds a reference to it, so one that a learner kept is left alone.
  static py::array blank(const py::array& like, Index rows, std::optional<py::array>& store) {
    std::vector<Index> shape(like.shape(), like.shape() + like.ndim());
    shape[0] = rows;
    if (!store || store->ref_count() > 1 || !store->writeable() ||
        store->nbytes() != like.nbytes() / like.shape(0) * rows) {
      store.reset();
      store = py::array(like.dtype(), shape);
    }
    return {like.dtype(), shape, store->mutable_data(), *store};
  }

  const Subsamples& subsamples_;
  std::vector<py::array> arrays_;
  std::vector<std::optional<py::array>> stores_;
};

void bind_subsamples(py::module_& module) {
  const auto save = [](const Subsamples& self) {
    return py::make_tuple(self.n_rows(), self.sizes(), self.seed(), static_cast<int>(self.pool()),
                          self.series());
  };
  const auto restore = [](const py::tuple& state) {
    return Subsamples(state[0].cast<Index>(), state[1].cast<std::vector<Index>>(),
                      state[2].cast<std::uint64_t>(), static_cast<Pool>(state[3].cast<int>()),
                      state[4].cast<std::uint16_t>());
  };
  py::class_<Subsamples>(module, "Subsamples")
      .def("__len__", &Subsamples::count)
      .def("rows", [](const Subsamples& self, Index b) { return to_numpy(self.rows(b)); })
      .def("size", [](const Subsamples& self, Index b) { return self.sizes().at(b); })
      .def(py::pickle(save, restore));
  py::class_<Sampler>(module, "Sampler")
      .def(py::init<const Subsamples&, std::vector<py::array>>(), py::keep_alive<1, 2>())
      .def("take", &Sampler::take);
  py::class_<Nominations>(module, "Nominations")
      .def(py::init([](const std::vector<Index>& labels) { return nominate(labels); }))
      .def_readonly("subsamples", &Nominations::subsamples);
  module.attr("ABSTAINED") = kAbstained;
}

void bind_move(py::module_& module) {
  module.def("plan_move",
             [](Index n_rows, Index count, std::optional<Index> size, std::uint64_t seed) {
               return plan_move(n_rows, {count, size, seed});
             });
  module.def("count_move", [](const Subsamples& subsamples, const Nominations& nominations) {
    py::dict result = common_fields(count_move(subsamples, nominations));
    result["subsample_size"] = subsamples.sizes()[0];
    result["n_subsamples"] = subsamples.count();
    return result;
  });
  module.def("tail_bound", [](double p_best, double p_bad, Index n_samples, Index size, Index count,
                              bool logarithm) {
    const auto bound = logarithm ? log_vote_tail_bound : vote_tail_bound;
    return without_gil([&] { return bound(p_best, p_bad, {n_samples, size, count}); });
  });
}

void bind_rove(py::module_& module) {
  py::enum_<SizeRule>(module, "SizeRule")
      .value("automatic", SizeRule::automatic)
      .value("halves", SizeRule::halves)
      .value("ladder", SizeRule::ladder);
  py::class_<RoveOptions>(module, "RoveOptions")
      .def(py::init<>())
      .def_readwrite("split", &RoveOptions::split)
      .def_readwrite("discrete", &RoveOptions::discrete)
      .def_readwrite("maximize", &RoveOptions::maximize)
      .def_readwrite("epsilon", &RoveOptions::epsilon)
      .def_readwrite("n_candidates", &RoveOptions::n_candidates)
      .def_readwrite("candidate_sizes", &RoveOptions::candidate_sizes)
      .def_readwrite("size_rule", &RoveOptions::size_rule)
      .def_readwrite("n_features", &RoveOptions::n_features)
      .def_readwrite("n_votes", &RoveOptions::n_votes)
      .def_readwrite("vote_size", &RoveOptions::vote_size)
      .def_readwrite("seed", &RoveOptions::seed);
  py::class_<RovePlan>(module, "RovePlan")
      .def(py::init<Index, const RoveOptions&>())
      .def_property_readonly("candidates", &RovePlan::candidates)
      .def_property_readonly("votes", &RovePlan::votes)
      .def_property_readonly("calibration", &RovePlan::calibration);
  module.def("count_rove", [](const RovePlan& plan, const Nominations& nominations,
                              const py::function& losses, const Execution& execution) {
    Array block;
    const auto call = [&](Rows rows) {
      const py::gil_scoped_acquire acquired;
      block = Array();
      block = losses(to_numpy(std::vector(rows.begin(), rows.end()))).cast<Array>();
      return matrix(block);
    };
    return fields(without_gil([&] { return count_rove(plan, nominations, call, execution); }));
  });
}

void bind_least_squares(py::module_& module) {
  module.def("rove_least_squares", [](const Array& x, const Array& y, bool squared,
                                      const RoveOptions& options, const Execution& execution) {
    const auto loss = squared ? RegressionLoss::squared_error : RegressionLoss::absolute_error;
    const auto result = without_gil(
        [&] { return rove_least_squares(matrix(x), vector(y), loss, options, execution); });
    return py::make_tuple(to_tuple(result.winner()), fields(result));
  });
  module.def("fit_least_squares", [](const Array& x, const Array& y, const Subsamples& subsamples,
                                     const Execution& execution) {
    py::list fits;
    for (const auto& fit : without_gil(
             [&] { return fit_least_squares(matrix(x), vector(y), subsamples, execution); })) {
      fits.append(fit ? py::object(to_tuple(*fit)) : py::none());
    }
    return fits;
  });
  module.def("predict", [](const Array& coefficients, double intercept, const Array& x,
                           const Execution& execution) {
    const VectorView values = vector(coefficients);
    const LinearModel fit{Vector(values.begin(), values.end()), intercept};
    return to_numpy(without_gil([&] { return predict(fit, matrix(x), execution); }));
  });
}

}  // namespace

void bind_voting(py::module_&& module) {
  bind_subsamples(module);
  bind_move(module);
  bind_rove(module);
  bind_least_squares(module);
}

}  // namespace leaveout::bindings
