// Scores, distributions and CV+ as a C++ program uses them: from arrays of predictions.
#include <algorithm>

#include "check.hpp"
#include "leaveout/conformal/cross.hpp"
#include "leaveout/conformal/error_scale.hpp"
#include "leaveout/conformal/metrics.hpp"
#include "leaveout/conformal/regressor.hpp"
#include "leaveout/conformal/split.hpp"

namespace {

using namespace leaveout;
using namespace leaveout::conformal;

using test::kInf;

TEST(five_residuals_give_a_distribution) {
  const Vector zeros(5);
  const Vector ten = {10};
  const SplitCalibration split(ConformityScore::absolute, {zeros}, Vector{-2, -1, 0, 1, 4});
  const Distribution distribution = split.predict_distribution({ten});
  CHECK_NEAR(distribution.cdf(Vector{10.5})[0], 3.5 / 6, 1e-12);
  CHECK_NEAR(distribution.crps(Vector{10.5})[0], 0.58, 1e-12);
  CHECK_NEAR(distribution.within({0, 11}).mean()[0], 9.8, 1e-12);
  const Matrix quantiles = distribution.quantiles(Vector{0.5, 0.8, 0.9});
  CHECK_NEAR(quantiles(0, 0), 10, 1e-6);
  CHECK_NEAR(quantiles(0, 1), 14, 1e-6);
  CHECK(quantiles(0, 2) == kInf);
  const Matrix equal_tails = distribution.predict_interval(Vector{0.6}, Side::both);
  CHECK_NEAR(equal_tails(0, 0), 8, 1e-6);
  CHECK_NEAR(equal_tails(0, 1), 14, 1e-6);
  CHECK_REJECTS("use SplitCalibration", split_intervals(zeros, ten, {.side = Side::lower}));
  CHECK_REJECTS("only the quantile score", split.predict_interval({ten, ten}));
  CHECK_REJECTS("upper_predictions has 0 rows",
                SplitCalibration(ConformityScore::quantile, {ten}, ten));
}

TEST(the_search_among_folds_finds_every_rank) {
  core::Random random(0);
  for (const Index n_folds : {1, 2, 7, 40}) {
    std::vector<SplitCalibration> folds;
    const Vector centers = test::random_vector(random, n_folds);
    std::vector<ModelOutputs> outputs;
    Vector uppers;
    for (Index v = 0; v < n_folds; ++v) {
      Vector errors = test::random_vector(random, 1 + random.below(v % 2 == 0 ? 60 : 3));
      for (double& error : errors) uppers.push_back(centers[v] + (error = std::round(2 * error)));
      const Vector zeros(errors.size());
      folds.emplace_back(ConformityScore::absolute, ModelOutputs{zeros}, errors);
      outputs.push_back({{&centers[v], 1}});
    }
    std::ranges::sort(uppers);
    uppers.push_back(kInf);
    for (Index k = 0; k < std::ssize(uppers); ++k) {
      const double level = (static_cast<double>(k) + 0.5) / static_cast<double>(uppers.size());
      const Matrix ends = cross_intervals(folds, outputs, {{level}, {}, Side::upper});
      CHECK(ends(0, 0) == -kInf);
      CHECK_NEAR(ends(0, 1), uppers[k], 1e-5);
    }
  }
}

TEST(an_error_scale_evens_out_coverage) {
  core::Random random(1);
  const auto draw = [&](Index n) {
    Vector predictions = test::random_vector(random, n);
    Vector y = predictions;
    for (double& label : y) label += (label > 0 ? 4 : 1) * random.normal();
    return std::pair(std::move(predictions), std::move(y));
  };
  const auto [first, first_y] = draw(1000);
  const auto [held, held_y] = draw(2000);
  const auto [fresh, fresh_y] = draw(4000);
  const ErrorScale scale = fit_error_scale(ConformityScore::absolute, {first}, first_y);
  const ErrorScales of_held = scale.predict({held});
  const ErrorScales of_fresh = scale.predict({fresh});
  const Matrix ends =
      SplitCalibration(ConformityScore::absolute, {held, {}, of_held.noise_scales}, held_y)
          .predict_interval({fresh, {}, of_fresh.noise_scales, of_fresh.noise_doubts});
  const auto halves = summarize_coverage(fresh_y, ends, 0.9, band_rows(fresh, 2));
  CHECK(halves.size() == 2 && halves[1].mean_width > 2.5 * halves[0].mean_width);
  for (const CoverageSummary& half : halves) CHECK_NEAR(half.coverage, 0.9, 0.05);
}

TEST(the_default_regressor_has_a_distribution) {
  core::Random random(2);
  const Matrix x = test::random_matrix(random, 100, 2);
  const Vector y = test::random_vector(random, 60);
  for (const RegressorMethod method : {RegressorMethod::exact, RegressorMethod::local}) {
    const Regressor regressor = fit_regressor(x.view().middle_rows(0, 60), y, {.method = method});
    const Distribution distribution = predict_distribution(regressor, x.view().middle_rows(60, 40));
    const Matrix ends = distribution.predict_interval(Vector{0.8}, Side::upper);
    Vector beyond(40);
    for (Index j = 0; j < 40; ++j) beyond[j] = ends(j, 1) + 1e-5;
    const Vector shares = distribution.cdf(beyond, Vector(40, 0.0));
    const Vector means = distribution.mean();
    const Vector scores = distribution.crps(beyond);
    for (Index j = 0; j < 40; ++j) {
      CHECK_NEAR(shares[j], 33.0 / 41, 1e-12);
      CHECK(means[j] < beyond[j] && scores[j] > 0);
    }
  }
}

}  // namespace
