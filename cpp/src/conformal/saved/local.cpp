#include "conformal/saved/local.hpp"

#include <cmath>

#include "conformal/features/scaling.hpp"
#include "conformal/local/state.hpp"
#include "conformal/saved/parts.hpp"
#include "conformal/saved/ramp.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::LabelUnits, LEAVEOUT_FIELD(map), LEAVEOUT_FIELD(center),
                LEAVEOUT_FIELD(unit));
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

void require_process(const Process& process) {
  const Index cols = process.tree.cols();
  for (const Vector* part : {&process.trends, &process.counts, &process.means, &process.scatters}) {
    require_sound(std::ssize(*part) == process.tree.size() && core::all_finite(*part), "labels");
  }
  require_sound(all_at_least(process.counts, 1) && all_at_least(process.scatters, 0), "labels");
  const auto& [kernel, alpha, constant, amplitude] = process.covariance;
  require_kernel(kernel, cols);
  require_sound(kernel.type == KernelType::matern && std::ssize(kernel.length_scales) == cols &&
                    all_at_least(Vector{alpha, constant, amplitude, process.twin_alpha}, 0),
                "kernel");
}

void require_state(const State& state) {
  const Index cols = state.process.tree.cols();
  require_sound(state.trend.rows.cols() == cols, "sizes");
  require_process(state.process);
  require_scaling(state.scaling, {nullptr, 0, cols});
  const auto is_column = [&](Index place) { return place >= 0 && place < cols; };
  require_sound(!state.places.empty() && std::ranges::all_of(state.places, is_column), "columns");
  const Kernel& global = state.trend.options.kernel;
  require_sound(std::ssize(global.length_scales) == cols, "trend");
  const auto& [map, center, unit] = state.units;
  require_sound(core::all_finite(Vector{map.center, center}) &&
                    all_at_least(Vector{map.scale, unit}, 0) && unit > 0 && map.low <= map.high,
                "map of y");
  const auto& [flattening, levelling, lean] = state.narrowing;
  Vector weights = {
      state.trust, state.spread.constant.size, state.spread.constant.tilt, flattening, levelling,
      lean};
  for (const Ramp& ramp : state.spread.ramps) {
    require_sound(ramp.input >= 0 && ramp.input < kClues + cols && ramp.low < ramp.high, "scales");
    weights.insert(weights.end(), {ramp.low, ramp.high, ramp.size, ramp.tilt});
  }
  require_sound(core::all_finite(weights), "scales");
}

}  // namespace

Record saved_form(const LocalModel& model) {
  const State& state = model.state();
  Record::Map entries;
  entries.emplace_back("parts", record_without(state, {}));
  entries.emplace_back("trend", saved_form(state.trend));
  entries.emplace_back("points", saved_tree(state.process.tree));
  return {std::move(entries)};
}

template <>
LocalModel restore<LocalModel>(const Record& saved, const Execution& execution) {
  auto state = std::make_shared<State>(saving::read<State>(saved.at("parts")));
  state->trend = restore<RidgeFit>(saved.at("trend"), execution);
  state->process.tree = restore_tree(saved.at("points"), execution);
  require_state(*state);
  return LocalModel(std::move(state));
}

}  // namespace leaveout::conformal
