// Reads a Fit, and refuses the parts that only Python can run.
#include "conformal/serving/estimator.hpp"
#include "conformal/serving/fit.hpp"
#include "saving/fields.hpp"

namespace leaveout::conformal::serving {
namespace {

// Each row's stratum, or kUnscored. The record has a flag for each row, and the strata of the
// scored rows alone.
std::vector<Index> read_partition(const Record& object, Index n_strata) {
  const Record& state = state_of(object, "Partition");
  const saving::Array& flags = state.at("scored").array(saving::Element::boolean, 1);
  const std::span scored(static_cast<const std::uint8_t*>(flags.data), flags.size());
  const Index n_scored = std::ranges::count_if(scored, [](auto flag) { return flag != 0; });
  const auto strata = saving::read<Strata>(state.at("strata"));
  const auto is_named = [&](Index stratum) { return stratum >= 0 && stratum < n_strata; };
  core::require(
      std::ssize(strata) == (n_strata > 0 ? n_scored : 0) && std::ranges::all_of(strata, is_named),
      "the strata of the rows disagree with their names");
  std::vector<Index> all(scored.size(), kUnscored);
  for (Index i = 0, next = 0; i < std::ssize(scored); ++i) {
    if (scored[i] != 0) all[i] = strata.empty() ? 0 : strata[next++];
  }
  return all;
}

Fit::Model read_model(const Record& fitted, const Execution& execution) {
  const std::string& kind = kind_of(fitted);
  if (kind == "FittedRidge") return read_held<RidgeFit>(fitted, kind, execution);
  if (kind == "FittedHuber") return read_held<HuberFit>(fitted, kind, execution);
  if (kind == "FittedLocal") return read_held<LocalModel>(fitted, kind, execution);
  return read_held<SgdFit>(fitted, "FittedSgd", execution);
}

MatrixView no_rows(std::span<const Column> columns) {
  return {nullptr, 0, std::ssize(encoded_variables(columns))};
}

}  // namespace

Fit::Fit(const Record& object, Index n_strata, const Execution& execution) {
  const Record& state = state_of(object, "Fit");
  training_strata_ = read_partition(state.at("partition"), n_strata);
  read_inputs(state.at("inputs"), execution);
  read_learner(state.at("learner"), execution);
  // Predicting no rows checks that the encoders suit the models.
  predict(no_rows(columns_), execution);
  if (noise_columns_.empty()) return;
  conformal::predict(noise_, no_rows(noise_columns_), execution);
  core::require(columns_.size() == noise_columns_.size(),
                "the model and the noise scale disagree in their columns");
}

void Fit::read_inputs(const Record& object, const Execution& execution) {
  const Record& state = native_inputs(object);
  if (state.at("noise").is_nothing()) return;
  const Record& noise = state_of(state.at("noise"), "Noise");
  noise_columns_ = read_encoder(noise.at("encoder"));
  core::require(!noise_columns_.empty(), "the noise scale has no columns");
  noise_ = read_held<NoiseScale>(noise.at("fit"), "FittedNoise", execution);
}

void Fit::read_learner(const Record& object, const Execution& execution) {
  // The kinds of learner differ only in what they offer to a fit.
  const Record* model = &state_of(object, kind_of(object)).at("model");
  while (kind_of(*model) == "FrozenEstimator") model = &model->at("estimator");
  constexpr std::array kKinds = {"StableRidge", "StableHuber", "StableSGD", "StableMLP"};
  core::require<Refusal>(std::ranges::find(kKinds, kind_of(*model)) != kKinds.end(),
                         "holds the model ", name_of(*model), ", which needs Python; C++ runs ",
                         "StableRidge, StableHuber, StableSGD and StableMLP");
  const Record& state = state_of(*model, kind_of(*model));
  columns_ = read_encoder(state.at("_encoder_"));
  model_ = read_model(state.at("_fit_"), execution);
}

}  // namespace leaveout::conformal::serving
