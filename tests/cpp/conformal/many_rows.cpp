// The shortcuts that only many training rows bring into play, against the plain formulas.
#include <algorithm>

#include "check.hpp"
#include "conformal/huber/problem.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/ridge/rounded_list.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/prepared.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// The formula of ridge.hpp with every training row, and the usual slack.
std::pair<double, double> ends_by_formula(const RidgeFit& fit, MatrixView directions,
                                          MatrixView row, double level) {
  const auto form = primal_form(fit);
  RidgePanel panel = form->make_panel();
  Matrix scaled(1, row.cols);
  form->project(scale_rows(fit, row, 0, 1, scaled), panel);
  const double stretch = std::sqrt(1 + panel.leverages[0]);
  const double shift = fit.options.score_offset;
  const Vector cross = core::times(directions, core::transpose(panel.z).row(0));
  Vector below;
  Vector above;
  for (Index i = 0; i < directions.rows; ++i) {
    const double deviation = std::sqrt(fit.residual_variances[i]);
    const double rho = cross[i] / deviation / stretch;
    const double f = std::sqrt(1 + rho * rho) + rho;
    const double a = fit.residuals[i] / deviation / f - shift;
    above.push_back(std::max(a, -f * f * a));
    below.push_back(-std::min(a, -f * f * a));
  }
  const double down = stretch * conformal_quantile(below, level);
  const double up = stretch * conformal_quantile(above, level);
  const double center = fit.target_offset + panel.predictions[0] + stretch * shift;
  return {center - down - kTieSlack * (down + up), center + up + kTieSlack * (down + up)};
}

TEST(ridge_ends_from_rounded_lists_keep_nine_digits) {
  constexpr Index kRows = 16'000;
  constexpr Index kCols = 15;
  core::Random random(1);
  const Matrix x = test::random_matrix(random, kRows, kCols);
  const Vector y = test::random_vector(random, kRows);
  RidgeFit fit = fit_ridge(x, y);
  Matrix directions(kRows, kCols + 1);
  primal_form(fit)->directions(all_rows(kRows), directions);
  // The last rows lie too far out for single precision.
  Matrix x_test = test::random_matrix(random, 12, kCols);
  for (Index j = 6; j < 12; ++j) x_test(j, 0) = 3.0 * (j - 5) * (j - 5);
  const Index k = conformal_rank(kRows, 0.8);
  for (const double shift : {0.0, 0.7, -0.4}) {
    fit.options.score_offset = shift;
    Shortlister shortlister(fit, all_rows(kRows), {}, {k, k}, Side::both);
    const auto is_rounded = [&](double leverage) {
      return can_be_rounded(shortlister.for_tier(Shortlister::tier_for(leverage)), shift,
                            kCols + 1);
    };
    CHECK(is_rounded(1.0 * kCols / kRows) && !is_rounded(1e4 / kRows));
    const PreparedRidge prepared(fit);
    const Matrix ends = prepared.predict_interval(x_test, {{0.8}});
    for (Index j = 0; j < x_test.rows(); ++j) {
      const MatrixView row = x_test.view().middle_rows(j, 1);
      const auto [lower, upper] = ends_by_formula(fit, directions, row, 0.8);
      CHECK_NEAR(ends(j, 0), lower, 1e-9);
      CHECK_NEAR(ends(j, 1), upper, 1e-9);
      CHECK(std::ranges::equal(prepared.predict_interval(row, {{0.8}}).row(0), ends.row(j)));
    }
  }
}

TEST(huber_converges_from_a_rough_start) {
  constexpr Index kRows = 12'000;
  core::Random random(2);
  for (const bool has_rare_column : {false, true}) {
    Matrix x = test::random_matrix(random, kRows, 3);
    Vector y(kRows);
    for (Index i = 0; i < kRows; ++i) {
      // The rough fit reads none of the rows that have it.
      if (has_rare_column) x(i, 2) = i % 2400 == 1 ? 1 : 0;
      y[i] = x(i, 0) + 30 * x(i, 2) + random.normal() / random.normal();
    }
    const HuberFit fit = fit_huber(x, y, {.alpha = 0.01, .epsilon = 2});
    const Vector residuals = residuals_of(y, predict(fit, x));
    Vector forces(kRows);
    std::ranges::transform(residuals, forces.begin(),
                           [](double e) { return std::clamp(e, -2.0, 2.0); });
    const Vector pull = core::transpose_times(x, forces);
    const Vector weights = linear_model(fit).coefficients;
    CHECK(fit.solution.converged && (has_rare_column || fit.solution.iterations <= 3));
    for (Index k = 0; k < 3; ++k) CHECK_NEAR(pull[k], 0.01 * weights[k], 1e-3);
    // The bounds rest on the norms being those of the metric.
    Matrix root = fit.solution.metric;
    CHECK(core::cholesky(root));
    const VectorView row = fit.features.row(1);
    CHECK_NEAR(std::sqrt(core::dot(row, core::solve_cholesky(root, row))),
               fit.solution.metric_norms[1], 1e-9);
  }
}

TEST(screened_huber_lines_give_the_intervals_of_all_lines) {
  constexpr Index kRows = 4500;
  core::Random random(3);
  Matrix x = test::random_matrix(random, kRows, 2);
  Matrix x_test = test::random_matrix(random, 1500, 2);
  for (Index j = 0; j < 12; ++j) x_test(j, 0) = std::pow(2.0, j);
  Vector y = test::random_vector(random, kRows);
  Vector scales(kRows);
  for (double& scale : scales) scale = std::exp(0.3 * random.normal());
  // Far rows come last inside the fit, and some of these lie near the quantile.
  HuberOptions options;
  options.scaling = fit_scaling(x);
  options.scaling.reach = {1.5, 1.5};
  const HuberFit fit = fit_huber(x, y, options);
  CHECK(fit.far_rows.size() > 500);
  const Vector residuals = residuals_of(y, predict(fit, x));
  for (const Side side : {Side::both, Side::upper, Side::lower}) {
    const VectorView noise = side == Side::upper ? VectorView() : scales;
    const IntervalRequest request{.confidence_levels = {0.3, 0.9, 0.9999}, .side = side};
    const Matrix expected = stable_intervals(residuals, predict(fit, x_test),
                                             stability_bounds(fit, x_test), request, noise);
    for (const Index count : {30, 1500}) {
      const Matrix ends = PreparedLeaveOneOut(fit, residuals, {}, noise)
                              .predict_interval(x_test.view().middle_rows(0, count), request);
      CHECK(std::equal(ends.data(), ends.data() + 6 * count, expected.data()));
    }
  }
}

}  // namespace
}  // namespace leaveout::conformal
