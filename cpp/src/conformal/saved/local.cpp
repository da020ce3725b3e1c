#include "conformal/saved/local.hpp"

#include <cmath>
#include <numeric>

#include "conformal/features/scaling.hpp"
#include "conformal/local/state.hpp"
#include "conformal/saved/fields.hpp"
#include "conformal/saved/ramp.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::LabelUnits, LEAVEOUT_FIELD(map), LEAVEOUT_FIELD(center),
                LEAVEOUT_FIELD(unit));
LEAVEOUT_FIELDS(conformal::Covariance, LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(alpha),
                LEAVEOUT_FIELD(constant), LEAVEOUT_FIELD(amplitude));
LEAVEOUT_FIELDS(conformal::LogScales, LEAVEOUT_FIELD(size), LEAVEOUT_FIELD(tilt));
LEAVEOUT_FIELDS(conformal::Spread, LEAVEOUT_FIELD(constant), LEAVEOUT_FIELD(ramps));
LEAVEOUT_FIELDS(conformal::Narrowing, LEAVEOUT_FIELD(flattening), LEAVEOUT_FIELD(levelling),
                LEAVEOUT_FIELD(lean));

// All but the trend and the tree.
LEAVEOUT_FIELDS(conformal::LocalModel::State, LEAVEOUT_FIELD(places), LEAVEOUT_FIELD(scaling),
                LEAVEOUT_FIELD(units), visit("covariance", value.process.covariance),
                visit("twin_alpha", value.process.twin_alpha),
                visit("trends", value.process.trends), visit("counts", value.process.counts),
                visit("means", value.process.means), visit("scatters", value.process.scatters),
                LEAVEOUT_FIELD(trust), LEAVEOUT_FIELD(spread), LEAVEOUT_FIELD(narrowing),
                LEAVEOUT_FIELD(adaptive));

}  // namespace leaveout::saving

namespace leaveout::conformal {
namespace {

using saving::Record;
using State = LocalModel::State;

void require_sound(bool sound, std::string_view part) {
  core::require(sound, "the local model is damaged in its ", part, "; fit it again");
}

bool all_at_least(VectorView values, double least) {
  return core::all_finite(values) &&
         std::ranges::all_of(values, [&](double v) { return v >= least; });
}

void require_process(const Process& process, MatrixView points) {
  core::require_finite("the local model's rows", points);
  for (const Vector* part : {&process.trends, &process.counts, &process.means, &process.scatters}) {
    require_sound(std::ssize(*part) == points.rows && core::all_finite(*part), "labels");
  }
  require_sound(all_at_least(process.counts, 1) && all_at_least(process.scatters, 0), "labels");
  const auto& [kernel, alpha, constant, amplitude] = process.covariance;
  require_kernel(kernel, points.cols);
  require_sound(kernel.type == KernelType::matern &&
                    std::ssize(kernel.length_scales) == points.cols &&
                    all_at_least(Vector{alpha, constant, amplitude, process.twin_alpha}, 0),
                "kernel");
}

void require_state(const State& state, MatrixView points) {
  require_sound(points.rows > 0 && points.cols > 0 && state.trend.rows.cols() == points.cols,
                "sizes");
  require_process(state.process, points);
  require_scaling(state.scaling, points);
  const auto is_column = [&](Index place) { return place >= 0 && place < points.cols; };
  require_sound(!state.places.empty() && std::ranges::all_of(state.places, is_column), "columns");
  const Kernel& global = state.trend.options.kernel;
  require_sound(std::ssize(global.length_scales) == points.cols, "trend");
  const auto& [map, center, unit] = state.units;
  require_sound(core::all_finite(Vector{map.center, center}) &&
                    all_at_least(Vector{map.scale, unit}, 0) && unit > 0 && map.low <= map.high,
                "map of y");
  const auto& [flattening, levelling, lean] = state.narrowing;
  Vector weights = {
      state.trust, state.spread.constant.size, state.spread.constant.tilt, flattening, levelling,
      lean};
  for (const Ramp& ramp : state.spread.ramps) {
    require_sound(ramp.input >= 0 && ramp.input < kClues + points.cols && ramp.low < ramp.high,
                  "scales");
    weights.insert(weights.end(), {ramp.low, ramp.high, ramp.size, ramp.tilt});
  }
  require_sound(core::all_finite(weights), "scales");
}

}  // namespace

Record saved_form(const LocalModel& model) {
  const State& state = model.state();
  Record::Map parts;
  saving::Fields<State>::each(state, [&](const char* name, const auto& member) {
    parts.emplace_back(name, saving::to_record(member));
  });
  const RowTree& tree = state.process.tree;
  Matrix points = Matrix::uninitialized(tree.size(), tree.cols());
  for (Index i = 0; i < tree.size(); ++i) tree.copy_row(i, points.row(i));
  Record::Map entries;
  entries.emplace_back("parts", Record{std::move(parts)});
  entries.emplace_back("trend", saved_form(state.trend));
  entries.emplace_back("points", saving::to_record(std::move(points)));
  return {std::move(entries)};
}

template <>
LocalModel restore<LocalModel>(const Record& saved, const Execution& execution) {
  auto state = std::make_shared<State>(saving::read<State>(saved.at("parts")));
  state->trend = restore<RidgeFit>(saved.at("trend"), execution);
  const saving::Array& array = saved.at("points").array(saving::Element::f64, 2);
  const MatrixView points(static_cast<const double*>(array.data), array.shape[0], array.shape[1]);
  require_sound(points.cols > 0, "sizes");
  require_state(*state, points);
  std::vector<Index> order(points.rows);
  std::iota(order.begin(), order.end(), 0);
  state->process.tree = RowTree(points, Vector(points.cols, 1.0), order, execution);
  return LocalModel(std::move(state));
}

}  // namespace leaveout::conformal
