// Prediction sets as a C++ program makes them: from arrays of probabilities.
#include <algorithm>

#include "check.hpp"
#include "conformal/sets/saved.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/set_metrics.hpp"

namespace {

using namespace leaveout;
using namespace leaveout::conformal;

using Labels = std::vector<Index>;

TEST(a_set_keeps_a_tie_and_is_filled_if_empty) {
  Matrix scored(9, 3);
  const Vector own = {0.9, 0.9, 0.9, 0.8, 0.8, 0.8, 0.7, 0.7, 0.6};
  for (Index i = 0; i < 9; ++i) scored(i, 0) = own[i];
  const SetCalibration split({scored}, Labels(9));
  const Vector cells = {0.7, 0.2, 0.1, 0.25, 0.65, 0.1};
  const ClassOutputs test{MatrixView(cells.data(), 2, 3)};
  const LabelSets bare = split.predict_set(test, {.confidence_levels = {0.8}, .allow_empty = true});
  CHECK(bare.labels(0) == Labels{0} && bare.labels(1).empty());
  CHECK(split.predict_set(test, {{0.8}}).labels(1) == Labels{1});
  CHECK_NEAR(split.p_values(test)(0, 0), 0.4, 1e-15);
  CHECK(!split.counts(0.9).any_label && split.counts(0.95).always_in.size() == 3);
  const SetSummary summary = summarize_sets(Labels{0, -1}, {bare.data(), 2, 3})[0];
  CHECK(summary.coverage == 0.5 && summary.n_empty == 1 && summary.n_single == 1);
}

TEST(sets_cover_whichever_row_is_the_test_row) {
  constexpr Index kRows = 24;
  core::Random random(0);
  const Matrix shares = shares_from_margins(test::random_matrix(random, kRows, 3));
  Labels labels(kRows);
  for (Index i = 0; i < kRows; ++i) labels[i] = i == 0 ? 1 : 2 + i % 2;
  for (const SetScore score : {SetScore::lac, SetScore::aps, SetScore::raps, SetScore::top_k}) {
    const SetOptions options{.score = score, .n_classes = 4, .model_classes = {3, 0, 2}};
    const Vector draws = row_draws(shares, 1);
    Index covered = 0;
    for (Index j = 0; j < kRows; ++j) {
      Labels strata(kRows);
      strata[j] = kUnscored;
      const SetCalibration split({shares, draws}, labels, options, strata);
      const auto opened = restore<SetCalibration>(saved_form(split), {});
      const SetRequest request{.confidence_levels = {0.75}, .allow_empty = true};
      covered += opened.predict_set({shares, draws}, request)(j, labels[j]);
    }
    const Index rank = conformal_rank(kRows - 1, 0.75);
    CHECK(score == SetScore::top_k ? covered >= rank : covered == rank);
  }
}

TEST(folds_of_one_model_give_the_sets_of_a_split) {
  core::Random random(1);
  const Matrix shares = shares_from_margins(test::random_matrix(random, 60, 4));
  Labels labels(60);
  for (Index& label : labels) label = random.below(4);
  const SetOptions options{.class_conditional = true};
  const std::vector<SetCalibration> folds = {
      {{shares.view().middle_rows(0, 25)}, std::span(labels).first(25), options},
      {{shares.view().middle_rows(25, 35)}, std::span(labels).last(35), options}};
  const std::vector<ClassOutputs> outputs(2, {shares});
  const LabelSets cross = cross_sets(folds, outputs, {{0.3, 0.8}});
  const LabelSets split =
      SetCalibration({shares}, labels, options).predict_set({shares}, {{0.3, 0.8}});
  CHECK(std::equal(cross.data(), cross.data() + 480, split.data()));
  CHECK(cross_set_guarantee(folds, true).statement.find("2c − 1") != std::string::npos);
  CHECK_REJECTS("for 2 folds", cross_sets(folds, std::span(outputs).first(1)));
}

TEST(bad_arguments_for_sets_are_refused) {
  const Matrix halves(2, 2, 0.5);
  const Labels labels = {0, 1};
  CHECK_REJECTS("labels holds 2", SetCalibration({halves}, Labels{0, 2}));
  CHECK_REJECTS("draws has 0 rows", SetCalibration({halves}, labels, {SetScore::aps}));
  CHECK_REJECTS("a class of its own", SetCalibration({halves}, labels, {.model_classes = {1, 1}}));
  CHECK_REJECTS("from 0 to 1", SetCalibration({Matrix(2, 2, test::kInf)}, labels));
  CHECK_REJECTS("has 3 columns", SetCalibration({halves}, labels).p_values({Matrix(1, 3)}));
  CHECK_REJECTS("n_classes", SetCalibration::from_scores(Vector(2), labels, {}));
  CHECK_REJECTS("row_starts must rise", row_draws(Labels{0, 3}, labels, Vector(2)));
}

}  // namespace
