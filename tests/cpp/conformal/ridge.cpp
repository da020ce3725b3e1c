#include <algorithm>
#include <array>
#include <limits>

#include "check.hpp"
#include "conformal/ridge/shortlist.hpp"
#include "conformal/tuning/likelihood.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/metrics.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/regressor.hpp"
#include "leaveout/conformal/split.hpp"

namespace leaveout::conformal {
namespace {

constexpr std::array kKernels = {KernelType::linear, KernelType::rbf, KernelType::matern,
                                 KernelType::poly};

// Whether full conformal prediction keeps `label` for the last row of x, by refitting.
bool keeps(MatrixView x, Vector y, double label, const RidgeOptions& options, double level) {
  y.push_back(label);
  const RidgeFit fit = fit_ridge(x, y, options);
  Vector scores(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    scores[i] = std::abs(fit.residuals[i]) / std::sqrt(fit.residual_variances[i]);
  }
  return scores.back() <= conformal_quantile(VectorView(scores).first(x.rows - 1), level);
}

TEST(ridge_ends_are_where_refitting_changes_its_answer) {
  core::Random random(1);
  for (int trial = 0; trial < 24; ++trial) {
    const Index n = 9 + random.below(trial % 4 == 0 ? 600 : 60);
    Matrix x = test::random_matrix(random, n + 1, 1 + random.below(14));
    for (Index i = 0; i <= n && trial % 3 == 0; ++i) x(i, 0) /= random.normal();
    const Vector y = test::random_vector(random, n);
    RidgeOptions options{.alpha = 0.3, .fit_intercept = trial % 5 != 0};
    options.kernel = {.type = kKernels[trial % 4], .length_scales = {3.0}, .degree = 2};
    if (trial % 8 == 2) options.kernel.landmarks = test::random_matrix(random, 11, x.cols());

    const RidgeFit fit = fit_ridge(x.view().middle_rows(0, n), y, options);
    const Matrix ends = predict_interval(fit, x.view().middle_rows(n, 1), {{0.8}});
    const double step = 1e-6 * (ends(0, 1) - ends(0, 0));
    CHECK(keeps(x, y, ends(0, 0) + step, options, 0.8));
    CHECK(keeps(x, y, ends(0, 1) - step, options, 0.8));
    CHECK(!keeps(x, y, ends(0, 0), options, 0.8) && !keeps(x, y, ends(0, 1), options, 0.8));
  }
}

TEST(likelihood_gradient_matches_differences) {
  core::Random random(2);
  const Matrix x = test::random_matrix(random, 37, 4);
  const Vector y = test::random_vector(random, 37);
  for (const TuningOptions& options : {TuningOptions{.variables = {0, 1, 1, 2}},
                                       {.kernel = KernelType::rbf, .alpha = 0.2},
                                       {.kernel = KernelType::matern, .length_scale = 2.0},
                                       {.kernel = KernelType::poly, .fit_intercept = false}}) {
    KernelLikelihood likelihood(x, deal_rows(x.rows()), options, 1.5, {});
    Vector point = likelihood.prior_centers();
    for (double& value : point) value += 0.3 * random.normal();
    Vector gradient(point.size());
    Vector unused(point.size());
    likelihood.evaluate(y, point, gradient);
    for (Index k = 0; k < std::ssize(point); ++k) {
      Vector moved = point;
      moved[k] += 1e-5;
      const double above = likelihood.evaluate(y, moved, unused);
      moved[k] -= 2e-5;
      CHECK_NEAR(gradient[k], (above - likelihood.evaluate(y, moved, unused)) / 2e-5, 1e-4);
    }
  }
}

TEST(weighted_selection_matches_writing_the_copies_out) {
  core::Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Weighted> items(1 + random.below(12));
    Vector expanded;
    for (Weighted& item : items) {
      item = {static_cast<double>(random.below(8)), 1 + random.below(5)};
      expanded.insert(expanded.end(), item.copies, item.value);
    }
    const Index rank = random.below(std::ssize(expanded));
    CHECK(select_weighted(items, rank) == core::select(expanded, rank));
  }
}

TEST(target_map_inverts_inside_and_outside_its_range) {
  const TargetMap map{.center = 2, .scale = 3, .low = -10, .high = 400};
  for (const double y : {-1e6, -10.0, 0.0, 2.0, 399.0, 1e9}) {
    CHECK_NEAR(map.inverse(map.forward(y)), y, 1e-12 * (1 + std::abs(y)));
  }
}

TEST(pilot_sizes_follow_their_rule) {
  for (const auto& [rows, pilot] : {std::pair{19, 0}, {20, 1}, {28, 9}, {500, 166}, {5000, 1000}}) {
    CHECK(std::ranges::count(draw_pilot(rows), kUnscored) == pilot);
  }
  std::vector<Index> strata(8020, 0);
  std::fill_n(strata.begin(), 4020, 1);
  std::fill_n(strata.begin(), 19, 2);
  const std::vector<Index> drawn = draw_pilot(8020, strata);
  CHECK(std::ranges::count(drawn, kUnscored) == 1000 && std::ranges::count(drawn, 2) == 19);
  CHECK(std::ranges::count(draw_split(100), 0) == 25 && std::ranges::count(draw_split(20), 0) == 9);
}

TEST(regressor_takes_odd_shapes_strides_and_values) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr std::array kOdd = {0.0, 1e-310, 1e15, -1e200, 1.7e308, kNan};
  core::Random random(4);
  int answered = 0;
  for (int trial = 0; trial < 60; ++trial) {
    Matrix wide = test::random_matrix(random, 1 + random.below(50), 6);
    Vector y = test::random_vector(random, wide.rows());
    wide(random.below(wide.rows()), 1) = kOdd[random.below(kOdd.size())];
    if (trial % 3 == 0) y[0] = kOdd[random.below(kOdd.size())];
    const MatrixView x = wide.view().block(0, 1, wide.rows(), random.below(5));
    RegressorOptions options{.adaptive = trial % 2 == 0};
    if (trial % 5 < 4) options.tuning.kernel = kKernels[trial % 5];
    try {
      const Matrix ends = predict_interval(fit_regressor(x, y, options), x, 0.8);
      CHECK(mean_width(ends) >= 0);
      ++answered;
    } catch (const InvalidArgument&) {
      CHECK(x.cols == 0 || !(std::abs(y[0]) < 1e100) ||
            std::any_of(wide.data(), wide.data() + 6 * wide.rows(),
                        [](double value) { return std::abs(value) >= 1e15; }));
    }
  }
  CHECK(answered >= 30);
}

TEST(ridge_rejects_bad_input) {
  const Matrix x(12, 2, 1.0);
  const Vector y(12, 1.0);
  RidgeFit fit = fit_ridge(x, y);
  CHECK_REJECTS("alpha=0", fit_ridge(x, y, {.alpha = 0}));
  CHECK_REJECTS("y has 3 rows", fit_ridge(x, Vector(3)));
  CHECK_REJECTS("stride", fit_ridge(MatrixView(x.data(), 12, 2, 1), y));
  CHECK_REJECTS("noise_scales holds 0", fit_ridge(x, y, {}, Vector(12)));
  CHECK_REJECTS("not fitted", predict(RidgeFit{}, x));
  CHECK_REJECTS("fitted on 2", predict_interval(fit, Matrix(1, 3)));
  CHECK_REJECTS("confidence_level=90", predict_interval(fit, x, {{90}}));
  CHECK_REJECTS("training_strata", predict_interval(fit, x, {{0.9}, std::vector<Index>(2)}));
  CHECK_REJECTS("variables", tune_ridge(x, y, 12, {.variables = {0, 2}}));
  CHECK_REJECTS("absolute residuals", split_intervals(Vector{-1}, y));
  fit.residuals.pop_back();
  CHECK_REJECTS("damaged", predict_interval(fit, x));
}

}  // namespace
}  // namespace leaveout::conformal
