#include <algorithm>
#include <set>

#include "check.hpp"
#include "conformal/stability/label_search.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/bagging.hpp"
#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/multi_split.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/refitting.hpp"

using namespace leaveout;
using namespace leaveout::conformal;
using test::kInf;

namespace {

// The predictions of a model that is the mean of the labels, each clipped to ±limit.
Vector fit_mean(Vector y, double limit) {
  for (double& label : y) label = std::clamp(label, -limit, limit);
  return Vector(y.size(), core::mean(y));
}

Vector with_label(Vector y, double label) {
  y.push_back(label);
  return y;
}

Vector full_around_mean(const Vector& y, const IntervalRequest& request, VectorView scales = {}) {
  const double mean = core::mean(y);
  Vector scores;
  for (const double label : y) scores.push_back(std::abs(label - mean));
  std::set<double> tried;
  const auto refit = [&](double label) {
    CHECK(tried.insert(label).second);
    return fit_mean(with_label(y, label), kInf);
  };
  return full_interval(refit, y, scores, mean, request, scales);
}

Matrix replace_one_around_mean(const Vector& y, double level) {
  const Index n = std::ssize(y);
  const Vector fitted = fit_mean(y, 1);
  const std::vector bounds = {bagging_bound(1.0 / (n + 1), -1, 1, n, 1)};
  const auto refit = [&](Index, double label) { return fit_mean(with_label(y, label), 1); };
  return replace_one_intervals(refit, y, fitted, Vector{fitted[0]}, bounds, {{level}});
}

}  // namespace

TEST(the_label_search_ends_just_outside_the_kept_labels) {
  for (const double guess : {0.01, 1.0, 50.0}) {
    const Hull hull = search_labels([](double y) { return y >= -3 && y <= 7; }, 1, guess);
    CHECK(hull.lower < -3 && hull.lower > -3.03 && hull.upper > 7 && hull.upper < 7.03);
  }
  const Hull ray = search_labels([](double y) { return y >= 0; }, 1, 1);
  CHECK(ray.lower < 0 && ray.upper == kInf);
  const Hull none = search_labels([](double) { return false; }, 1, 1);
  CHECK(none.lower == 1 && none.upper == 1);
  const auto keeps_all = [](double y) {
    CHECK(std::isfinite(y));
    return true;
  };
  const Hull all = search_labels(keeps_all, 0, 1e306);
  CHECK(all.lower == -kInf && all.upper == kInf);
}

TEST(the_full_interval_is_the_hull_of_a_fine_grid) {
  core::Random random(1);
  const Vector y = test::random_vector(random, 30);
  std::vector<Index> strata;
  Vector scales;
  for (Index i = 0; i < 30; ++i) {
    strata.push_back(i % 5 == 0 ? kUnscored : i % 2);
    scales.push_back(0.5 + random.uniform());
  }
  const Vector levels = {0.5, 0.8, 0.99};
  const Vector own_scale = {1.5};
  const Vector ends =
      full_around_mean(y, {levels, strata, std::vector<Index>{1}, own_scale}, scales);
  for (const Index k : {0, 1}) {
    Vector kept;
    for (int step = -6000; step <= 6000; ++step) {
      const double label = step / 1000.0;
      const double mean = core::mean(with_label(y, label));
      Vector scores;
      for (Index i = 0; i < 30; ++i) {
        if (strata[i] == 1) scores.push_back(std::abs(y[i] - mean) / scales[i]);
      }
      if (std::abs(label - mean) / 1.5 <= conformal_quantile(scores, levels[k])) {
        kept.push_back(label);
      }
    }
    CHECK(ends[k] < kept.front() && ends[k] > kept.front() - 0.005);
    CHECK(ends[3 + k] > kept.back() && ends[3 + k] < kept.back() + 0.005);
  }
  CHECK(ends[2] == -kInf && ends[5] == kInf);
  CHECK(full_around_mean(y, {{0.5}, strata, std::vector{kUnscored}}) == Vector{-kInf, kInf});
  for (const double constant : {0.0, 1e6}) {
    const Vector point = full_around_mean(Vector(20, constant), {});
    CHECK(point[0] <= constant && point[1] >= constant && point[1] - point[0] < 1e-4);
  }
}

TEST(refitted_intervals_cover_when_each_row_is_the_test_row_in_turn) {
  core::Random random(2);
  for (const bool tied : {false, true}) {
    Vector all = test::random_vector(random, 20);
    for (double& label : all) label = tied ? std::round(label) : label;
    Index by_full = 0;
    Index by_replace_one = 0;
    for (Index j = 0; j < 20; ++j) {
      Vector y = all;
      y.erase(y.begin() + j);
      const Vector full = full_around_mean(y, {{0.8}});
      by_full += full[0] <= all[j] && all[j] <= full[1] ? 1 : 0;
      const Matrix ends = replace_one_around_mean(y, 0.8);
      by_replace_one += ends(0, 0) <= all[j] && all[j] <= ends(0, 1) ? 1 : 0;
    }
    CHECK(tied ? by_full >= 16 : by_full == 16);
    CHECK(by_replace_one >= 16 && by_replace_one < 20);
  }
}

TEST(replace_one_clips_a_wild_refit_and_doubles_the_bound) {
  core::Random random(3);
  const Vector y = test::random_vector(random, 19);
  const Vector predictions = {1, 2, 3};
  const Vector scales = {1, 2, 4};
  std::vector<StabilityBound> bounds(2);
  bounds[0] = {{2, 0}, Vector(19, 0.5), {0.2, 0.4}, {0.3, 0.6}};
  bounds[1] = {{1}, Vector(19, 0.0), {kInf}, {kInf}};
  const auto refit = [&](Index j, double label) {
    CHECK(label == predictions[j]);
    return Vector(20, 100.0);
  };
  Index reported = 0;
  Execution execution;
  execution.progress = [&](std::string_view stage, Index done, Index total) {
    CHECK(stage == "refitting" && done == ++reported && total == 3);
  };
  const Matrix ends = replace_one_intervals(refit, y, Vector(19), predictions, bounds,
                                            {{0.8}, {}, {}, scales}, {}, execution);
  CHECK(reported == 3 && ends(1, 0) == -kInf && ends(1, 1) == kInf);
  for (const Index k : {0, 1}) {
    const Index j = bounds[0].rows[k];
    const double room = 0.5 * bounds[0].test[k];
    Vector scores;
    for (const double label : y) scores.push_back(std::abs(label - room) + 2 * room);
    const double radius = scales[j] * conformal_quantile(scores, 0.8) + 2 * bounds[0].own[k];
    CHECK_NEAR(ends(j, 0), predictions[j] + bounds[0].own[k] - radius, 1e-5);
    CHECK_NEAR(ends(j, 1), predictions[j] + bounds[0].own[k] + radius, 1e-5);
  }
}

TEST(bad_predictions_from_a_caller_are_refused) {
  const Vector y(19, 1.0);
  const std::vector bounds = {bagging_bound(0.1, 0, 1, 19, 1)};
  for (const Vector& answer : {Vector(19), Vector(20, std::nan(""))}) {
    const auto give = [&](auto...) { return answer; };
    CHECK_REJECTS("refit", full_interval(give, y, y, 0));
    CHECK_REJECTS("refit", replace_one_intervals(give, y, y, Vector{0}, bounds));
    CHECK_REJECTS("member", bagged_mean(give, 2, 20, 0, 1));
  }
}

TEST(the_bagged_mean_clips_each_member) {
  const std::vector<Vector> members = {{-kInf, 2, 9}, {3, 2, 9}, {kInf, 5, 9}, {2, 1, 9}};
  CHECK(bagged_mean([&](Index bag) { return members[bag]; }, 4, 3, 1, 4) == Vector{2.5, 2.25, 4});
}

TEST(bagging_is_tuned_to_the_middle_of_the_labels) {
  Vector y;
  for (const Index value : core::Random(4).permutation(250)) y.push_back(value);
  const BaggingSettings settings = tune_bagging(y, 1049);
  CHECK(settings.bag_size == 20 && settings.low == 2 && settings.high == 247);
  const BaggingSettings bare = tune_bagging({}, 1);
  CHECK(bare.bag_size == 1 && bare.low == 0 && bare.high == 0);
  CHECK(tune_bagging(y, 60).bag_size == 2);
}

TEST(each_split_may_miss_half_as_often_as_the_vote) {
  CHECK(level_per_split(0.5) == 0.75);
  CHECK(level_per_split(std::nextafter(1.0, 0.0)) < 1);
}

TEST(a_huber_refit_ignores_the_order_of_its_rows) {
  core::Random random(5);
  const Matrix x = test::random_matrix(random, 60, 4);
  Vector y = test::random_vector(random, 60);
  for (double& label : y) label = std::round(3 * label);
  const HuberOptions options{.max_iterations = 2};
  const Vector expected = predict(fit_huber_in_any_order(x, y, options), x);
  const std::vector<Index> order = random.permutation(60);
  const HuberFit shuffled =
      fit_huber_in_any_order(core::gather_rows(x, order), core::gather<double>(y, order), options);
  CHECK(predict(shuffled, x) == expected);
  const Vector any = predict(fit_huber_in_any_order(x, y), x);
  const Vector plain = predict(fit_huber(x, y), x);
  for (Index i = 0; i < 60; ++i) CHECK_NEAR(any[i], plain[i], 1e-8);
}

TEST(the_imputer_changes_only_missing_values) {
  const Vector column = {0.1, std::nan(""), 7, 1e9};
  const MatrixView x(column.data(), 4, 1);
  const Matrix filled = apply_scaling(fit_imputer(x), x);
  CHECK(Vector(filled.data(), filled.data() + 4) == Vector{0.1, 7, 7, 1e9});
}

TEST(ridge_scores_are_geometric_means_of_two_residuals) {
  core::Random random(6);
  const Matrix x = test::random_matrix(random, 12, 3);
  const Vector y = test::random_vector(random, 12);
  RidgeFit fit = fit_ridge(x, y);
  const double with = y[11] - predict(fit, x)[11];
  const RidgeFit others = fit_ridge(x.view().middle_rows(0, 11), VectorView(y).first(11));
  const double without = y[11] - predict(others, x)[11];
  CHECK_NEAR(training_scores(fit)[11], std::copysign(std::sqrt(with * without), with), 1e-12);
  fit.residual_variances[11] = 0;
  CHECK(std::isinf(training_scores(fit)[11]));
}
