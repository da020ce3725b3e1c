#include <algorithm>
#include <limits>
#include <numeric>

#include "check.hpp"
#include "conformal/saved/calibration.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/rounding.hpp"
#include "leaveout/conformal/score_calibration.hpp"
#include "leaveout/conformal/selection.hpp"
#include "leaveout/conformal/split.hpp"
#include "saving/fields.hpp"

using namespace leaveout;
using namespace leaveout::conformal;
using test::kInf;

namespace {

constexpr std::array kTails = {Tail::both, Tail::upper, Tail::lower};

double outward(double score, Tail tail) {
  return tail == Tail::both ? std::abs(score) : tail == Tail::upper ? score : -score;
}

// One test row. Its weight is passed only if the calibration has weights.
struct Row {
  Index stratum = 0;
  double weight = 1;

  TestRows rows_for(const Calibration& calibration) const {
    return {{&stratum, 1}, {&weight, calibration.given().weights.empty() ? 0U : 1U}};
  }
};

double threshold(const Calibration& calibration, double level, Tail tail, Row row = {}) {
  return calibration.thresholds({&level, 1}, tail, 1, row.rows_for(calibration))(0, 0);
}

double p_value(const Calibration& calibration, double score, Tail tail, Row row = {}) {
  return calibration.p_values({&score, 1}, tail, row.rows_for(calibration))[0];
}

double cdf(const Calibration& calibration, double score, double u, Row row = {}) {
  return calibration.distribution({&score, 1}, {&u, 1}, row.rows_for(calibration))[0];
}

// Tied and infinite scores in two strata. Weights are whole numbers, so their sums are exact.
CalibrationScores awkward_scores(core::Random& random, Index n, bool weighted) {
  CalibrationScores given;
  for (Index i = 0; i < n; ++i) {
    const double score = static_cast<double>(random.below(13) - 6);
    given.scores.push_back(std::abs(score) == 6 ? score * kInf : score);
    given.strata.push_back(i % 7 == 6 ? kUnscored : random.below(2));
    if (weighted) given.weights.push_back(static_cast<double>(random.below(7)));
  }
  return given;
}

double weight_where(const CalibrationScores& given, Index stratum, const auto& holds) {
  double sum = 0;
  for (Index i = 0; i < std::ssize(given.scores); ++i) {
    if (stratum == kUnscored || given.strata[i] != stratum || !holds(given.scores[i])) continue;
    sum += given.weights.empty() ? 1 : given.weights[i];
  }
  return sum;
}

double slow_quantile(const CalibrationScores& given, int percent, Tail tail, Row row) {
  const double total = row.weight + weight_where(given, row.stratum, [](double) { return true; });
  double least = kInf;
  for (const double score : given.scores) {
    const double candidate = outward(score, tail);
    const double within = weight_where(
        given, row.stratum, [&](double other) { return outward(other, tail) <= candidate; });
    if (within > 0 && 100 * within >= percent * total) least = std::min(least, candidate);
  }
  return tail == Tail::lower ? -least : least;
}

CalibrationScores without_row(CalibrationScores given, Index row) {
  given.scores.erase(given.scores.begin() + row);
  if (!given.weights.empty()) given.weights.erase(given.weights.begin() + row);
  return given;
}

}  // namespace

TEST(calibration_agrees_with_sums_over_all_rows) {
  core::Random random(1);
  for (Index n = 1; n < 60; ++n) {
    const bool weighted = n % 2 == 1;
    const CalibrationScores given = awkward_scores(random, n, weighted);
    const Calibration calibration(given);
    for (const Index stratum : {kUnscored, Index{0}, Index{1}, Index{5}}) {
      const Row row{stratum, weighted ? 1.0 + random.below(6) : 1.0};
      const double total = row.weight + weight_where(given, stratum, [](double) { return true; });
      for (const Tail tail : kTails) {
        for (const int percent : {1, 25, 50, 56, 70, 80, 90}) {
          const double level = percent / 100.0;
          const double expected = slow_quantile(given, percent, tail, row);
          const double found = threshold(calibration, level, tail, row);
          CHECK(std::isinf(expected) ? found == expected : std::abs(found - expected) < 2e-6);
          CHECK(tail == Tail::lower ? found <= expected : found >= expected);
          const WhyInfinite why = calibration.why_infinite(level, stratum, tail, row.weight);
          CHECK((why.cause == InfiniteCause::none) == std::isfinite(expected));
        }
        for (const double score : {-kInf, -3.0, -0.5, 0.0, 2.0, 9.0, kInf}) {
          const double beyond = weight_where(given, stratum, [&](double other) {
            return outward(other, tail) >= outward(score, tail);
          });
          CHECK_NEAR(p_value(calibration, score, tail, row), (row.weight + beyond) / total, 1e-15);
          const double below = weight_where(given, stratum, [&](double s) { return s < score; });
          const double tied = weight_where(given, stratum, [&](double s) { return s == score; });
          CHECK_NEAR(cdf(calibration, score, 0.3, row), (below + 0.3 * (row.weight + tied)) / total,
                     1e-15);
        }
      }
    }
  }
}

// Given the n + 1 rows, each is the test row with a probability in proportion to its weight.
TEST(calibration_covers_when_each_row_is_the_test_row_in_turn) {
  core::Random random(2);
  for (Index size = 2; size < 42; ++size) {
    const bool weighted = size % 2 == 1;
    const bool tied = size % 3 == 0;
    CalibrationScores all{test::random_vector(random, size)};
    for (double& score : all.scores) {
      if (tied) score = std::round(score);
      if (weighted) all.weights.push_back(std::exp(random.normal()));
    }
    const Vector weights = weighted ? all.weights : Vector(size, 1.0);
    const double total = std::reduce(weights.begin(), weights.end());
    for (const Tail tail : kTails) {
      for (const double level : {0.5, 0.8, 0.9}) {
        double covered = 0;
        double rejected = 0;
        double mean_cdf = 0;
        for (Index j = 0; j < size; ++j) {
          const Calibration others(without_row(all, j));
          const Row row{.weight = weights[j]};
          const double end = threshold(others, level, tail, row);
          const double share = weights[j] / total;
          if (outward(all.scores[j], tail) <= outward(end, tail)) covered += share;
          if (p_value(others, all.scores[j], tail, row) <= 1 - level) rejected += share;
          mean_cdf += share * cdf(others, all.scores[j], 0.5, row);
        }
        CHECK(covered >= level - 1e-12);
        CHECK(rejected <= 1 - level + 1e-12);
        CHECK_NEAR(mean_cdf, 0.5, 1e-12);
        if (!tied) CHECK(covered < level + std::ranges::max(weights) / total - 1e-12);
      }
    }
  }
}

TEST(equal_weights_give_exactly_the_unweighted_answers) {
  core::Random random(3);
  for (Index n = 1; n < 120; n += 1 + n / 30) {
    CalibrationScores given{test::random_vector(random, n)};
    const Calibration plain(given);
    for (const double weight : {0.1, 1.0 / 3, 1e308, 5e-324}) {
      given.weights.assign(n, weight);
      const Calibration weighted(given);
      const Row row{.weight = weight};
      for (const Tail tail : kTails) {
        for (const double level : {0.1, 0.56, 0.7, 0.9, 0.9 + 1e-15, 0.95}) {
          CHECK(threshold(weighted, level, tail, row) == threshold(plain, level, tail));
        }
        CHECK(p_value(weighted, 0.3, tail, row) == p_value(plain, 0.3, tail));
      }
      CHECK(cdf(weighted, 0.3, 0.7, row) == cdf(plain, 0.3, 0.7));
    }
  }
}

TEST(a_level_on_a_sum_of_weights_is_reached_at_any_scale) {
  for (const double unit : {1.0, 0.1, 0.3, 1.0 / 7, 4e307, 1e-300}) {
    const Calibration calibration({{1, 2, 3, 4}, {}, {4 * unit, 3 * unit, unit, unit}});
    CHECK_NEAR(threshold(calibration, 0.8, Tail::upper, {.weight = unit}), 3, 1e-6);
    CHECK(threshold(calibration, 0.8, Tail::upper, {.weight = 3 * unit}) == kInf);
    CHECK(calibration.why_infinite(0.8, 0, Tail::both, 3 * unit).cause ==
          InfiniteCause::heavy_test_row);
  }
  // With the test row there are 100,000, and the first 90,000 hold exactly 0.9 of the weight.
  CalibrationScores many;
  for (Index i = 0; i < 99'999; ++i) {
    many.scores.push_back(static_cast<double>(i));
    many.weights.push_back(i % 2 == 0 ? 0.1 : 0.7);
  }
  CHECK_NEAR(threshold(Calibration(many), 0.9, Tail::upper, {.weight = 0.7}), 89'999, 0.1);
}

TEST(weighted_ties_count_for_the_test_row) {
  const Calibration calibration({{1, 2, 2, 3}, {}, {1, 2, 3, 1}});
  CHECK_NEAR(p_value(calibration, 2, Tail::upper), 7.0 / 8, 1e-15);
  const Calibration light({{1, 2}, {}, {1e-300, 2e-300}});
  CHECK(p_value(light, 9, Tail::upper, {.weight = 1e300}) == 1);
  CHECK(threshold(light, 0.5, Tail::upper, {.weight = 1e300}) == kInf);
  CHECK(p_value(Calibration({{1}, {}, {0}}), 9, Tail::upper, {.weight = 0}) == 1);
}

TEST(groups_count_once_when_their_rows_share_one_weight) {
  for (const Index groups : {10, 8}) {
    CalibrationScores given;
    for (Index group = 1; group <= groups; ++group) given.scores.resize(5 * group, group);
    given.weights.assign(5 * groups, 1.0 / 5);
    CHECK_NEAR(threshold(Calibration(given), 0.9, Tail::both), groups == 10 ? 10 : kInf, 1e-5);
  }
}

TEST(the_predictive_distribution_of_five_residuals) {
  const Calibration calibration({{-2, -1, 0, 1, 4}});
  for (const double u : {0.0, 0.25, 1.0}) CHECK_NEAR(cdf(calibration, 0.5, u), (3 + u) / 6, 1e-15);
  const Matrix ends = calibration.thresholds(Vector{0.5, 0.8, 0.9}, Tail::upper, 2);
  for (const Index j : {0, 1}) {
    CHECK(ends(j, 0) == 0 && std::abs(ends(j, 1) - 4) < 1e-6 && ends(j, 2) == kInf);
  }
}

TEST(negative_thresholds_narrow_a_band_but_never_reverse_it) {
  CalibrationScores given;
  for (const double y : {5, 5, 5, 4, 6, 4, 6, 3, 7}) given.scores.push_back(std::max(-y, y - 10));
  const Calibration calibration(given);
  const double q = threshold(calibration, 0.8, Tail::upper);
  // The bands [0, 10] and [4, 8].
  const Vector radii = {5 + q, 2 + q};
  const Matrix ends = intervals_around(Vector{5, 6}, {radii.data(), 2, 1});
  CHECK(ends(0, 0) < 3 && ends(0, 0) > 3 - 1e-6 && ends(0, 1) > 7 && ends(0, 1) < 7 + 1e-6);
  CHECK(ends(1, 0) == 6 && ends(1, 1) == 6);
  CHECK_NEAR(threshold(calibration, 0.9, Tail::upper), -3, 1e-6);
  CHECK(threshold(calibration, 0.95, Tail::upper) == kInf);
}

TEST(calibration_says_why_a_threshold_is_infinite) {
  const Calibration calibration({{1, 2, 3, kInf, 7}, {0, 0, 0, 0, kUnscored}});
  CHECK(calibration.why_infinite(0.6).cause == InfiniteCause::none);
  CHECK(calibration.why_infinite(0.8).cause == InfiniteCause::infinite_scores);
  CHECK(calibration.why_infinite(0.6, kUnscored).cause == InfiniteCause::unseen_stratum);
  const WhyInfinite why = calibration.why_infinite(0.9);
  CHECK(why.cause == InfiniteCause::too_few_scores && why.n_scores == 4 && why.n_needed == 9);
  CHECK(Calibration().why_infinite(0.5).cause == InfiniteCause::too_few_scores);
}

TEST(split_intervals_are_the_conformal_quantile_with_slack) {
  core::Random random(4);
  Vector scores = test::random_vector(random, 40);
  for (double& score : scores) score = std::abs(score);
  const Vector scales = {3};
  const Matrix ends = split_intervals(scores, Vector{2}, {{0.9, 0.99}, {}, {}, scales});
  const double radius = (1 + 2e-7) * conformal_quantile(scores, 0.9) * 3;
  CHECK(ends(0, 0) == 2 - radius && ends(0, 2) == 2 + radius);
  CHECK(ends(0, 1) == -kInf && ends(0, 3) == kInf);
}

TEST(wanted_rows_at_minus_infinity_give_the_selection_p_values) {
  core::Random random(5);
  const Vector nulls = test::random_vector(random, 50);
  Vector tests = test::random_vector(random, 40'000);
  for (const double null : nulls) tests.push_back(null + 5e-10);
  tests.push_back(std::numeric_limits<double>::lowest());
  CalibrationScores given{nulls};
  given.scores.resize(80, -kInf);
  const Calibration calibration(given);
  // Several threads ask at once.
  const Vector tolerances = {0, 1e-9, 0.1, kInf};
  core::parallel_for({.threads = 4}, 4, [&](Index task, int) {
    CHECK(calibration.p_values(tests, Tail::upper, {}, {tolerances[task]}, {.threads = 2}) ==
          conformal_p_values(nulls, 80, tests, tolerances[task]));
  });
}

TEST(intervals_and_p_values_allow_for_rounding_by_one_rule) {
  constexpr double kEpsilon = 0x1p-23;
  CHECK(typical_size(Vector{-4, 1, kInf, 2, -8}) == 3 && typical_size({}) == 0);
  const Matrix ends = allow_for_rounding(Matrix(2, 4), Vector{0, -8}, kEpsilon, 4);
  for (const Index k : {0, 1, 2, 3}) {
    CHECK(ends(0, k) == (k < 2 ? -128 : 128) * kEpsilon && ends(1, k) == 2 * ends(0, k));
  }
  // The eight finite scores together have the typical size 4. The two sides alone have 2 and 6.
  // A p-value allows for the test score and for a typical one: 32·(8 + 4) errors at a score of 8.
  const Calibration calibration({{0, 2, 8, -kInf, 1e9}, {0, 0, 0, 0, kUnscored}});
  const Vector tests = {127 * kEpsilon, 129 * kEpsilon, 6, 8 + 383 * kEpsilon, 8 + 385 * kEpsilon};
  CHECK(calibration.p_values(tests, Tail::upper, {}, {.epsilon = kEpsilon}) ==
        Vector{0.8, 0.6, 0.4, 0.4, 0.2});
}

TEST(a_saved_calibration_gives_the_same_answers) {
  core::Random random(6);
  for (const bool weighted : {false, true}) {
    const Calibration calibration(awkward_scores(random, 50, weighted));
    const saving::Record saved = saved_form(calibration);
    CHECK(saved.at("weights").is_nothing() != weighted);
    const auto restored = restore<Calibration>(saved, {});
    for (const Tail tail : kTails) {
      CHECK(threshold(restored, 0.6, tail, {1}) == threshold(calibration, 0.6, tail, {1}));
      CHECK(p_value(restored, 1, tail) == p_value(calibration, 1, tail));
    }
  }
  const auto sizes = restore<Calibration>(saved_form(Calibration({{1, 2}, {}, {}, false})), {});
  CHECK_NEAR(threshold(sizes, 0.5, Tail::both), 2, 1e-6);
  CHECK_REJECTS("only the size", threshold(sizes, 0.5, Tail::upper));
  CHECK_REJECTS("only the size", p_value(sizes, 1, Tail::lower));
  CHECK_REJECTS("only the size", cdf(sizes, 1, 0.5));
}

TEST(a_damaged_calibration_is_refused) {
  const saving::Record saved = saved_form(Calibration({{1, -2}}));
  const auto restore_with = [&](std::string_view name, const saving::Record& value) {
    saving::Record::Map entries = saved.map();
    std::erase_if(entries, [&](const auto& entry) { return entry.first == name; });
    entries.emplace_back(name, value);
    return restore<Calibration>({entries}, {});
  };
  using saving::to_record;
  CHECK_REJECTS("NaN at row 1", restore_with("scores", to_record(Vector{1, std::nan("")})));
  CHECK_REJECTS("'scores' is empty", restore_with("scores", {}));
  CHECK_REJECTS("training_strata", restore_with("strata", to_record(std::vector<Index>{0})));
  CHECK_REJECTS("holds -2", restore_with("strata", to_record(std::vector<Index>{0, -2})));
  CHECK_REJECTS("another type", restore_with("strata", to_record(Vector{0, 0})));
  CHECK_REJECTS("weights", restore_with("weights", to_record(Vector{1})));
  CHECK_REJECTS("weights holds -1", restore_with("weights", to_record(Vector{1, -1})));
  CHECK_REJECTS("weights holds", restore_with("weights", to_record(Vector{1, kInf})));
  CHECK_REJECTS("without a sign", restore_with("signed", to_record(false)));
  CHECK_REJECTS("unknown", restore_with("groups", {}));
  CHECK_REJECTS("missing", restore<Calibration>({saving::Record::Map{}}, {}));
}

TEST(calibration_refuses_bad_questions) {
  const Calibration plain({{1, 2}});
  const Calibration weighted({{1, 2}, {}, {1, 2}});
  const Vector one = {0.5};
  const std::vector<Index> two = {0, 0};
  CHECK_REJECTS("both or to neither", weighted.thresholds(one, Tail::both, 1));
  CHECK_REJECTS("both or to neither", plain.p_values(one, Tail::both, {.weights = one}));
  CHECK_REJECTS("test_weights", weighted.thresholds(one, Tail::both, 2, {.weights = one}));
  CHECK_REJECTS("test_strata", plain.p_values(one, Tail::both, {.strata = two}));
  CHECK_REJECTS("confidence_level", threshold(weighted, 1, Tail::both));
  CHECK_REJECTS("n_rows", plain.thresholds(one, Tail::both, -1));
  CHECK_REJECTS("test_scores", p_value(plain, std::nan(""), Tail::both));
  CHECK_REJECTS("tolerance", plain.p_values(one, Tail::both, {}, {.tolerance = -1}));
  CHECK_REJECTS("epsilon", plain.p_values(one, Tail::both, {}, {.epsilon = -1}));
  CHECK_REJECTS("u holds 2", cdf(plain, 1, 2));
  CHECK_REJECTS("NaN", intervals_around(one, Matrix(1, 1, std::nan(""))));
}
