// The p-values of refitting ridge with each test row labelled 0, without any refit.
//
// Write ŷ for predictions, h for leverages and c for cross-leverages. Adding test row j with the
// label 0 is a rank-one update: it leaves that row the score u = ŷ_j/(1 + h_j), and moves null i's
// score to ŷ_i − c_ij·u. null_bands.hpp counts the nulls that then reach u.
//
// Here h and c are those of rows with σ = 1. A far test row has a larger σ, and then leaves itself
// u = ŷ_j/(1 + h_j/σ²) and moves the nulls by c_ij·u/σ².
#include <algorithm>
#include <cmath>

#include "conformal/features/far_rows.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/selection/null_bands.hpp"
#include "conformal/selection/p_values.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {

Vector ridge_p_values(const RidgeFit& fit, std::span<const Index> null_rows, Index n_scored,
                      MatrixView x_test, const Execution& execution) {
  const auto form = checked_form(fit, x_test);
  require_nulls(std::ssize(null_rows), n_scored);
  core::require(fit.noise_scales.empty() || !fit.noise_scales_given,
                "the fit has noise scales; selection needs one without");
  const NullBands nulls(fit, *form, null_rows, execution);
  // Scores are measured from where the label 0 lies among the fit's targets.
  const double zero = fit.options.target.forward(0) - fit.target_offset;
  const double tolerance = kTieTolerance + 1e-15 * fit.condition;
  Vector p_values(x_test.rows, 1.0);
  const auto pass = [&](Index begin, Index end, int) {
    RidgePanel panel = form->make_panel();
    Matrix scaled(kPanel, x_test.cols);
    Matrix z(kPanel, form->size());
    for (Index first = begin; first < end; first += kPanel) {
      const Index count = std::min(kPanel, end - first);
      form->project(scale_rows(fit, x_test, first, count, scaled), panel);
      unload_panel(panel.z.data(), z);
      for (Index j = 0; j < count; ++j) {
        const double leverage = panel.leverages[j];
        const double scale = distance_scale(fit.options.scaling, x_test.row(first + j));
        const double weight = 1 / (scale * scale);
        const double u = (panel.predictions[j] - zero) / (1 + weight * leverage);
        // A row whose numbers overflow keeps the p-value 1.
        if (!std::isfinite(leverage) || !std::isfinite(u) || scale == kMostDistanceScale) continue;
        // A far row's score is made of large terms, and its rounding grows with them.
        const double level = u - tolerance * std::max({1.0, std::abs(u), std::sqrt(leverage)});
        const Index reaching = nulls.count_reaching(z.row(j), leverage, weight * u, level);
        p_values[first + j] = p_value(reaching, n_scored);
      }
    }
  };
  core::parallel_blocks(execution, x_test.rows, rows_per_task(form->size()), pass, "p-values");
  return p_values;
}

}  // namespace leaveout::conformal
