// The p-values of refitting ridge with each test row labelled 0, without any refit.
//
// Write ŷ for predictions, h for leverages and c for cross-leverages. Adding test row j with the
// label 0 is a rank-one update: it leaves that row the score u = ŷ_j/(1 + h_j), and moves null i's
// score to ŷ_i − c_ij·u. Each c_ij costs a dot product, but few are needed. Since |c_ij| is at most
// √(h_i·h_j), null i shifts by at most √(h_i·h_j)·|u|. A null whose ŷ_i lies further than that from
// u is counted, or not, by its place in a sorted list.
//
// One null of high leverage would widen that window for all. So the nulls are put in bands of
// similar leverage, and each band uses the largest leverage among its own.
#include <algorithm>
#include <cmath>
#include <map>

#include "conformal/ridge/form.hpp"
#include "conformal/selection/p_values.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {
namespace {

// Distinct nulls of similar leverage, in ascending order of ŷ.
struct Band {
  // The largest √h_i in the band.
  double root_leverage = 0;
  Vector scores;
  // How many nulls come before each one, copies included, and then the total.
  std::vector<Index> before;
  // A row for each null, whose dot product with a test row's z is c_ij.
  Matrix directions;

  // How many nulls score at least `level` after the update for one test row.
  Index count_reaching(VectorView z, double leverage, double u, double level) const {
    const double most_shift = root_leverage * std::sqrt(leverage) * std::abs(u);
    const Index first = std::ranges::lower_bound(scores, level - most_shift) - scores.begin();
    Index count = 0;
    Index i = first;
    for (; i < std::ssize(scores) && scores[i] < level + most_shift; ++i) {
      const bool reaches = !(scores[i] - core::dot(directions.row(i), z) * u < level);
      if (reaches) count += before[i + 1] - before[i];
    }
    return count + before.back() - before[i];
  }
};

Band make_band(const RidgeFit& fit, const RidgeForm& form, std::vector<Index> rows,
               const Execution& execution) {
  // A null's label is 0, so its score is minus its residual. Identical rows then lie side by side.
  std::ranges::stable_sort(rows, {}, [&](Index row) { return -fit.residuals[row]; });
  Band band;
  std::vector<Index> distinct;
  for (Index k = 0; k < std::ssize(rows); ++k) {
    const Index row = rows[k];
    if (k > 0 && std::ranges::equal(fit.rows.row(row), fit.rows.row(distinct.back()))) continue;
    distinct.push_back(row);
    band.before.push_back(k);
    band.scores.push_back(-fit.residuals[row]);
    const double leverage = std::max(1 - fit.residual_variances[row], 0.0) + 1e-15;
    band.root_leverage = std::max(band.root_leverage, std::sqrt(leverage));
  }
  band.before.push_back(std::ssize(rows));
  band.directions = Matrix::uninitialized(std::ssize(distinct), form.size());
  core::parallel_blocks(execution, std::ssize(distinct), rows_per_task(form.size()),
                        [&](Index begin, Index end, int) {
                          form.directions(std::span(distinct).subspan(begin, end - begin),
                                          band.directions.view().middle_rows(begin, end - begin));
                        });
  return band;
}

std::vector<Band> make_bands(const RidgeFit& fit, const RidgeForm& form,
                             std::span<const Index> null_rows, const Execution& execution) {
  // A band spans a factor of 8 in leverage, and the first takes all that is below twice the mean.
  const double usual = 2 * std::max(1 - core::mean(fit.residual_variances), 1e-15);
  std::map<int, std::vector<Index>> members;
  for (const Index row : null_rows) {
    core::require(row >= 0 && row < fit.rows.rows(), "null_rows holds ", row, "; the fit has ",
                  fit.rows.rows(), " rows");
    const double relative_leverage = std::max((1 - fit.residual_variances[row]) / usual, 0.5);
    members[std::ilogb(8 * relative_leverage) / 3].push_back(row);
  }
  std::vector<Band> bands;
  bands.reserve(members.size());
  for (auto& [key, rows] : members) {
    bands.push_back(make_band(fit, form, std::move(rows), execution));
  }
  return bands;
}

}  // namespace

Vector ridge_p_values(const RidgeFit& fit, std::span<const Index> null_rows, Index n_scored,
                      MatrixView x_test, const Execution& execution) {
  const auto form = checked_form(fit, x_test);
  require_nulls(std::ssize(null_rows), n_scored);
  core::require(fit.noise_scales.empty(), "the fit has noise scales; selection needs one without");
  const std::vector<Band> bands = make_bands(fit, *form, null_rows, execution);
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
        const double u = (panel.predictions[j] - zero) / (1 + leverage);
        // A row whose numbers overflow keeps the p-value 1.
        if (!std::isfinite(leverage) || !std::isfinite(u)) continue;
        Index reaching = 0;
        for (const Band& band : bands) {
          reaching += band.count_reaching(z.row(j), leverage, u, u - tolerance);
        }
        p_values[first + j] = p_value(reaching, n_scored);
      }
    }
  };
  core::parallel_blocks(execution, x_test.rows, rows_per_task(form->size()), pass, "p-values");
  return p_values;
}

}  // namespace leaveout::conformal
