// Full conformal prediction by brute force. To try a label, the model is refitted with the test row
// under that label, and every row is scored by |residual|/σ. The label is kept if the test row's
// score is at most the conformal quantile of the scores in its stratum.
//
// One side scores only the residuals toward that side, and tries only the labels on it.
#include <algorithm>
#include <cmath>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/stability/label_search.hpp"
#include "conformal/stability/refit.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/refitting.hpp"

namespace leaveout::conformal {
namespace {

// The share of a label's size by which a refit's rounding may move its residual.
constexpr double kLabelRounding = 1e-12;

// Where the search starts. A model that interpolates has no residuals to guess from, so the range
// of y stands in for them or, if y is constant, the size of the prediction.
double guess_radius(double quantile, double scale, VectorView y, double prediction) {
  const auto [low, high] = std::ranges::minmax(y);
  double fallback = 1e-3 * (high - low);
  if (fallback == 0) fallback = 1e-9 * std::abs(prediction);
  if (fallback == 0) fallback = 1e-9;
  return quantile > 1e-6 * fallback ? quantile * scale : fallback;
}

}  // namespace

Vector full_interval(const std::function<Vector(double label)>& refit, VectorView y,
                     VectorView training_scores, double prediction, const IntervalRequest& request,
                     VectorView training_noise_scales, const Execution& execution) {
  core::require(static_cast<bool>(refit), "refit is empty; pass a function");
  const Index n = std::ssize(y);
  core::require_finite("y", y);
  core::require_same_rows("training_scores", std::ssize(training_scores), "y", n);
  core::require_no_nan("training_scores", training_scores);
  core::require_finite("prediction", VectorView(&prediction, 1));
  require_noise_scales("training_noise_scales", training_noise_scales, n);
  const std::vector<Stratum> strata = group_strata(request, n, 1);
  const Vector& levels = request.confidence_levels;
  Vector ends(levels.size(), -kInfinity);
  ends.resize(2 * levels.size(), kInfinity);
  if (strata.empty()) return ends;
  const std::vector<Index>& scored = strata.front().scored;
  const double scale = scale_at(request.test_noise_scales, 0);

  const auto size_of = [&](double residual) {
    return std::max(toward(request.side, residual), 0.0);
  };

  // Whether each level keeps the label. One refit answers for all of them.
  const auto try_label = [&](double label) {
    core::checkpoint(execution);
    const Vector predictions = refit(label);
    require_refit(predictions, n);
    Vector scores;
    scores.reserve(scored.size());
    for (const Index i : scored) {
      scores.push_back(size_of(y[i] - predictions[i]) / scale_at(training_noise_scales, i));
    }
    const double own = size_of(label - predictions[n]) / scale;
    const double rounding = kLabelRounding * std::abs(label) / scale;
    std::vector<bool> kept(levels.size());
    for (Index k = 0; k < std::ssize(levels); ++k) {
      kept[k] = own <= conformal_quantile(scores, levels[k]) * (1 + kTieSlack) + rounding;
    }
    return kept;
  };

  std::map<double, std::vector<bool>> tried;
  const Vector first_scores = core::gather<double>(training_scores, scored);
  for (Index k = 0; k < std::ssize(levels); ++k) {
    const auto keeps = [&](double label) -> bool {
      if (toward(request.side, label - prediction) < 0) return false;
      if (!tried.contains(label)) tried.emplace(label, try_label(label));
      return tried.at(label)[k];
    };
    const double quantile = conformal_quantile(first_scores, levels[k]);
    const Hull hull =
        search_labels(keeps, prediction, guess_radius(quantile, scale, y, prediction));
    ends[k] = hull.lower;
    ends[levels.size() + k] = hull.upper;
  }
  open_other_side(request.side, ends);
  return ends;
}

}  // namespace leaveout::conformal
