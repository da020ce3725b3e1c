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
#include "conformal/selection/search_order.hpp"
#include "core/reserve.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {
namespace {

// It also checks the rows, in their own order.
std::vector<Index> order_by_prediction(const RidgeFit& fit, const RidgeForm& form, MatrixView x,
                                       const Execution& execution) {
  Vector predictions = core::large_vector<double>(x.rows);
  core::parallel_blocks(execution, x.rows, rows_per_task(form.size()),
                        [&](Index begin, Index end, int) {
                          RidgePanel panel = form.make_panel();
                          Matrix scaled(kPanel, x.cols);
                          for (Index first = begin; first < end; first += kPanel) {
                            const Index count = std::min(kPanel, end - first);
                            form.predict(scale_rows(fit, x, first, count, scaled), panel);
                            std::copy_n(panel.predictions.begin(), count, &predictions[first]);
                          }
                        });
  return nearly_ascending(predictions, execution);
}

}  // namespace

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
  const std::vector<Index> order = ordering_pays(x_test.rows, std::ssize(null_rows))
                                       ? order_by_prediction(fit, *form, x_test, execution)
                                       : std::vector<Index>();
  Vector p_values = core::large_vector<double>(x_test.rows);
  const auto pass = [&](Index begin, Index end, int) {
    RidgePanel panel = form->make_panel();
    Matrix scaled(kPanel, x_test.cols);
    Matrix z(kPanel, form->size());
    // Rows that are read out of order arrive sooner together.
    const Matrix gathered =
        order.empty() ? Matrix()
                      : core::gather_rows(x_test, std::span(order).subspan(begin, end - begin));
    const MatrixView x = order.empty() ? x_test : gathered.view();
    const Index skipped = order.empty() ? 0 : begin;
    std::vector<Index> places(order.empty() ? 0 : nulls.n_bands());
    Vector found(end - begin, 1.0);
    for (Index first = begin; first < end; first += kPanel) {
      const Index count = std::min(kPanel, end - first);
      form->project(scale_rows(fit, x, first - skipped, count, scaled), panel);
      unload_panel(panel.z.data(), z);
      for (Index j = 0; j < count; ++j) {
        const double leverage = panel.leverages[j];
        const double scale = distance_scale(fit.options.scaling, x.row(first - skipped + j));
        const double weight = 1 / (scale * scale);
        const double u = (panel.predictions[j] - zero) / (1 + weight * leverage);
        // A row whose numbers overflow keeps the p-value 1.
        if (!std::isfinite(leverage) || !std::isfinite(u) || scale == kMostDistanceScale) continue;
        // A far row's score is made of large terms, and its rounding grows with them.
        const double level = u - tolerance * std::max({1.0, std::abs(u), std::sqrt(leverage)});
        const Index reaching = nulls.count_reaching(z.row(j), leverage, weight * u, level, places);
        found[first + j - begin] = p_value(reaching, n_scored);
      }
    }
    for (Index k = begin; k < end; ++k) p_values[order.empty() ? k : order[k]] = found[k - begin];
  };
  core::parallel_blocks(execution, x_test.rows, rows_per_task(form->size()), pass, "p-values");
  return p_values;
}

}  // namespace leaveout::conformal
