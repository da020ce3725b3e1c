#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "check.hpp"
#include "leaveout/levelset/mlsa.hpp"

using namespace leaveout;
using namespace leaveout::levelset;

namespace {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Tolerances given(Vector values) { return {Tolerances::Kind::given, std::move(values)}; }

std::int64_t plurality(const std::vector<std::int64_t>& labels) {
  std::map<std::int64_t, int> counts;
  for (const std::int64_t label : labels) ++counts[label];
  return std::ranges::max_element(counts, {}, [](auto entry) { return entry.second; })->first;
}

template <class Vote>
void check_votes(core::Random& random) {
  const Index rows = 1 + random.below(40);
  const Index cols = 1 + random.below(90);
  const Index labels = 1 + random.below(random.below(2) == 0 ? 3 : 30);
  const std::int64_t first = random.below(2) == 0 ? std::numeric_limits<Vote>::min()
                                                  : std::numeric_limits<Vote>::max() - (labels - 1);
  std::vector<Vote> storage(rows * (cols + 3));
  const View<Vote> votes(storage.data(), rows, cols, cols + 3);
  std::vector<std::int64_t> y(rows);
  Matrix losses(rows, cols);
  for (Index i = 0; i < rows; ++i) {
    y[i] = first + random.below(labels);
    for (Index h = 0; h < cols; ++h) {
      votes(i, h) = static_cast<Vote>(first + random.below(labels));
      losses(i, h) = votes(i, h) != y[i];
    }
  }
  const Vector grid = {0, 1, 2.5, 6};
  const auto result = mlsa_votes(View<const Vote>(votes), y, given(grid));
  const auto predicted = predict_votes(result.model, View<const Vote>(votes));
  for (Index i = 0; i < rows; ++i) {
    const auto elect = [&](const LevelSets& sets) {
      std::vector<std::int64_t> winners;
      std::vector<std::int64_t> cast;
      for (const Index size : sets.sizes) {
        while (std::ssize(cast) < size) cast.push_back(votes(i, sets.members[cast.size()]));
        winners.push_back(plurality(cast));
      }
      return plurality(winners);
    };
    CHECK(result.loo_predictions[i] == elect(level_sets_without(losses, i, grid)));
    CHECK(predicted[i] == elect(result.model.sets));
  }
  CHECK(result.loo_error <= result.oracle_bound);
}

}  // namespace

TEST(levelset_sets_are_nested_and_include_their_edges) {
  const LevelSets sets = level_sets(Vector{5, 2, 3, 2, 9}, Vector{0, 1, 3});
  CHECK(sets.members == std::vector<Index>{1, 3, 2, 0});
  CHECK(sets.sizes == std::vector<Index>{2, 3, 4});
  CHECK(lower_median(Vector{4, 1, 3, 2}) == 2);
  const Vector losses = {kNaN, 1e300, 2, 1};
  CHECK(level_sets_without({losses.data(), 2, 2}, 0, Vector{0}).members == std::vector<Index>{1});
  CHECK_REJECTS("row 0, column 0", level_sets_without({losses.data(), 2, 2}, 1, Vector{0}));
  CHECK_REJECTS("row=2", level_sets_without({losses.data(), 2, 2}, 2, Vector{0}));
  CHECK_REJECTS("candidate 0", level_sets(losses, Vector{0}));
  CHECK_REJECTS("ascending", level_sets(Vector{1}, Vector{2, 1}));
  CHECK_REJECTS("empty", lower_median({}));
}

TEST(levelset_votes_of_every_width_match_the_definition) {
  core::Random random(1);
  for (int round = 0; round < 8; ++round) {
    check_votes<std::int8_t>(random);
    check_votes<std::uint8_t>(random);
    check_votes<std::int16_t>(random);
    check_votes<std::int32_t>(random);
    check_votes<std::int64_t>(random);
  }
}

TEST(levelset_means_match_the_definition_and_ignore_their_own_label) {
  core::Random random(2);
  for (int round = 0; round < 20; ++round) {
    const Index rows = 1 + random.below(80);
    const Matrix storage = test::random_matrix(random, rows, 14);
    const MatrixView predictions = storage.view().block(0, 1, rows, 1 + random.below(12));
    Vector y = test::random_vector(random, rows);
    MlsaOptions options{.loss = Loss::custom, .tolerances = given({0.5, 3, 4, 20})};
    options.custom_loss = [](VectorView labels, MatrixView values, View<double> losses) {
      for (Index i = 0; i < values.rows; ++i) {
        for (Index h = 0; h < values.cols; ++h) losses(i, h) = std::abs(values(i, h) - labels[i]);
      }
    };
    Matrix losses(rows, predictions.cols);
    options.custom_loss(y, predictions, losses);
    const auto result = mlsa(predictions, y, options, {.threads = 3});
    for (Index i = 0; i < rows; ++i) {
      const LevelSets sets = level_sets_without(losses, i, options.tolerances.values);
      Vector means;
      for (const Index size : sets.sizes) {
        means.push_back(0);
        for (Index m = 0; m < size; ++m) means.back() += predictions(i, sets.members[m]) / size;
      }
      CHECK_NEAR(result.loo_predictions[i], lower_median(means), 1e-12);
    }
    const Index row = random.below(rows);
    const double before = mlsa(predictions, y).loo_predictions[row];
    y[row] = 1e15;
    CHECK(mlsa(predictions, y).loo_predictions[row] == before);
    const auto density = mlsa_density(predictions);
    CHECK(density.loo_error <= density.oracle_bound);
    CHECK(core::all_finite(predict(density.model, predictions)));
  }
}

TEST(levelset_mixtures_equal_their_listed_matrix) {
  core::Random random(3);
  const Matrix given_columns = test::random_matrix(random, 70, 5);
  const Vector y = test::random_vector(random, 70);
  Matrix listed(70, 35);
  for (Index i = 0; i < 70; ++i) {
    const VectorView row = given_columns.row(i);
    for (Index a = 0, m = 0; a < 5; ++a) {
      listed(i, m++) = row[a];
      for (Index b = 0; b < a; ++b) {
        for (const double w : {0.25, 0.5, 0.75}) listed(i, m++) = w * row[a] + (1 - w) * row[b];
      }
    }
  }
  const Tolerances grid = given({0, 4, 9, 30, 31});
  const auto mixed = mlsa(given_columns, y, {.tolerances = grid}, {.threads = 3});
  const auto plain = mlsa(listed, y, {.tolerances = grid, .mixtures = Mixtures::never});
  CHECK(mixed.n_candidates == 5 && mixed.n_mixtures == 30 && mixed.candidate_errors.size() == 5);
  CHECK(mixed.mixed_level_sizes == plain.level_sizes);
  CHECK_NEAR(mixed.oracle_bound, plain.oracle_bound, 1e-12);
  const Vector predicted = predict(mixed.model, given_columns);
  const Vector expected = predict(plain.model, listed);
  for (Index i = 0; i < 70; ++i) {
    CHECK_NEAR(mixed.loo_predictions[i], plain.loo_predictions[i], 1e-12);
    CHECK_NEAR(predicted[i], expected[i], 1e-12);
  }
  const Vector weights = mean_weights(mixed.model);
  CHECK_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), 1, 1e-12);
  CHECK(level_weights(mixed.model).rows() == 5);
  CHECK_REJECTS("squared_error",
                mlsa(listed, y, {.loss = Loss::absolute_error, .mixtures = Mixtures::always}));
}

TEST(levelset_listed_calls_reject_bad_input) {
  const Vector values = {0, 1, 1, kNaN};
  const MatrixView good(values.data(), 1, 2);
  const Vector y = {0};
  CHECK_REJECTS("row 1, candidate 1", mlsa({values.data(), 2, 2}, Vector{0, 0}));
  CHECK_REJECTS("stride", mlsa({values.data(), 2, 2, 1}, Vector{0, 0}));
  CHECK_REJECTS("at least 1 row", mlsa_density({}));
  CHECK_REJECTS("mlsa_votes", mlsa(good, y, {.loss = Loss::zero_one}));
  CHECK_REJECTS("custom_loss", mlsa(good, y, {.loss = Loss::custom}));
  CHECK_REJECTS("labels 0 and 1", mlsa(good, Vector{2}, {.loss = Loss::log_loss}));
  CHECK_REJECTS("set the kind", mlsa(good, y, {.tolerances = {.values = {1}}}));
  const std::vector<std::int64_t> far = {std::numeric_limits<std::int64_t>::min(), 1};
  const View<const std::int64_t> votes(far.data(), 1, 2);
  CHECK_REJECTS("number the labels", mlsa_votes(votes, std::span(far).first(1)));
  Ensemble ensemble = mlsa(good, y).model;
  CHECK_REJECTS("does not vote", predict_votes(ensemble, votes));
  ensemble.sets.members[0] = 2;
  CHECK_REJECTS("damaged", predict(ensemble, good));
}
