#include "conformal/saved/fits.hpp"

#include <cmath>
#include <initializer_list>

#include "conformal/saved/parts.hpp"
#include "conformal/saved/rebuild.hpp"

namespace leaveout::conformal {
namespace {

using saving::Record;

template <class Fit>
Fit read_with_kernel(const Record& record) {
  require_matrices_have_columns(record);
  auto fit = saving::read<Fit>(record);
  // Likewise, no landmarks may claim any number of columns.
  Matrix& landmarks = fit.options.kernel.landmarks;
  if (landmarks.rows() == 0) landmarks = {};
  return fit;
}

VectorView elements(const Matrix& matrix) {
  return {matrix.data(), matrix.data() + matrix.rows() * matrix.cols()};
}

// A NaN among the scores would leave sorting without an order.
void require_finite_parts(std::string_view model, std::initializer_list<VectorView> parts) {
  core::require(std::ranges::all_of(parts, core::all_finite), "the ", model,
                " model is damaged: it holds NaN or infinity; fit it again");
}

// A norm may have overflowed to infinity, which only widens the intervals.
void require_norms(std::string_view model, VectorView norms) {
  core::require(std::ranges::all_of(norms, [](double norm) { return norm >= 0; }), "the ", model,
                " model is damaged: a norm is NaN or below 0; fit it again");
}

}  // namespace

Record saved_form(const RidgeFit& fit) {
  // The primal whitener is refined in rounds that depend on the labels, which a fit does not keep.
  return fit.dual ? record_without(fit, {"whitener"}) : record_without(fit, {});
}

Record saved_form(const NoiseScale& noise) {
  Record::Map entries;
  entries.emplace_back("mean", saved_form(noise.mean));
  entries.emplace_back("log_scale", saved_form(noise.log_scale));
  entries.emplace_back("low", saving::to_record(noise.low));
  entries.emplace_back("high", saving::to_record(noise.high));
  entries.emplace_back("places", saving::to_record(noise.places));
  return {std::move(entries)};
}

Record saved_form(const HuberFit& fit) {
  // Only a kernel without landmarks keeps the rows that its features come from. The metric always
  // stays, because it belongs to an earlier step of the solver.
  return fit.rows.rows() > 0 ? record_without(fit, {"whitener", "features"})
                             : record_without(fit, {"whitener"});
}

Record saved_form(const SgdFit& fit) { return saving::to_record(fit); }

template <>
RidgeFit restore(const Record& record, const Execution& execution) {
  auto fit = read_with_kernel<RidgeFit>(record);
  require_finite_parts("ridge", {elements(fit.rows), elements(fit.whitener), fit.residuals,
                                 fit.residual_variances, fit.column_offsets, fit.coefficients,
                                 Vector{fit.target_offset, fit.condition, fit.target_size}});
  rebuild(fit, execution);
  return fit;
}

template <>
NoiseScale restore(const Record& record, const Execution& execution) {
  NoiseScale noise;
  noise.low = record.at("low").number();
  noise.high = record.at("high").number();
  core::require(std::isfinite(noise.low) && std::isfinite(noise.high) && noise.low <= noise.high,
                "the noise model is damaged: its range is [", noise.low, ", ", noise.high,
                "]; fit it again");
  // A constant scale never asks its two models, which may be empty.
  if (noise.low == noise.high) return noise;
  noise.mean = restore<RidgeFit>(record.at("mean"), execution);
  noise.log_scale = restore<RidgeFit>(record.at("log_scale"), execution);
  if (const Record* places = record.find("places")) saving::read_into(*places, noise.places);
  const Index cols = noise.mean.rows.cols();
  const auto is_column = [&](Index place) { return place >= 0 && place < cols; };
  core::require(
      noise.log_scale.rows.cols() == cols + 1 && std::ranges::all_of(noise.places, is_column),
      "the noise model is damaged: its arrays disagree in size; fit it again");
  return noise;
}

template <>
HuberFit restore(const Record& record, const Execution& execution) {
  auto fit = read_with_kernel<HuberFit>(record);
  const HuberSolution& solution = fit.solution;
  require_finite_parts("Huber", {elements(fit.rows), elements(fit.whitener), elements(fit.features),
                                 elements(solution.metric), fit.column_offsets, solution.weights,
                                 solution.gradient, Vector{fit.target_offset}});
  core::require_no_nan("the Huber model's residuals", solution.residuals);
  require_norms("Huber", solution.metric_norms);
  require_norms("Huber", solution.plain_norms);
  rebuild(fit, execution);
  return fit;
}

template <>
SgdFit restore(const Record& record, const Execution& execution) {
  auto fit = saving::read<SgdFit>(record);
  require_finite_parts("SGD", {fit.weights});
  require_norms("SGD", fit.norms);
  // Predicting no rows checks every size and option.
  predict(fit, {nullptr, 0, fit.cols}, execution);
  return fit;
}

}  // namespace leaveout::conformal
