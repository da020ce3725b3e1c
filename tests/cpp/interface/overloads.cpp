// Two ways of asking one question give one answer.
#include <algorithm>

#include "check.hpp"
#include "interface/fits.hpp"
#include "leaveout/conformal/risk.hpp"
#include "leaveout/conformal/set_metrics.hpp"

namespace leaveout::conformal {
namespace {

void check_same_cells(const Matrix& a, const Matrix& b) {
  CHECK(a.rows() == b.rows() && a.cols() == b.cols() && a.rows() > 0);
  for (Index k = 0; k < a.rows() * a.cols(); ++k) CHECK_NEAR(a.data()[k], b.data()[k], 1e-6);
}

TEST(a_fitted_regressor_gives_the_levels_and_sides_of_a_loaded_one) {
  const Fits& fits = small_fits();
  const Matrix& x = fits.data.x;
  const Vector levels = {0.5, 0.8};
  for (const Regressor* regressor : {&fits.exact, &fits.local}) {
    const LoadedRegressor loaded = reloaded(*regressor);
    for (const Side side : {Side::both, Side::lower, Side::upper}) {
      const Matrix ends = predict_intervals(*regressor, x, {levels, {}, side});
      check_same_cells(ends, loaded.predict_interval(x, {levels, {}, side}));
      CHECK(std::isinf(ends(0, 1)) == (side == Side::upper));
      CHECK(std::isinf(ends(0, 3)) == (side == Side::lower));
    }
  }
}

TEST(a_loaded_classifier_takes_a_matrix_as_it_takes_rows) {
  const Fits& fits = small_fits();
  const Matrix& x = fits.data.x;
  std::vector<Row> rows(x.rows());
  for (Index i = 0; i < x.rows(); ++i) rows[i] = {x(i, 0), x(i, 1)};
  const LoadedClassifier model(fits.classifier, {}, {});
  check_same_cells(model.predict_proba(x), model.predict_proba(rows));
  check_same_cells(model.p_values(x), model.p_values(rows));
  const LabelSets sets = model.predict_set(x);
  CHECK(std::equal(sets.data(), sets.data() + 2 * x.rows(), model.predict_set(rows).data()));
}

TEST(label_sets_of_one_level_are_summarized) {
  LabelSets sets(2, 3, 1);
  sets(0, 2) = sets(1, 0) = sets(1, 2) = 1;
  const SetSummary summary = summarize_sets(std::vector<Index>{2, 1}, sets)[0];
  CHECK(summary.coverage == 0.5 && summary.mean_size == 1.5);
}

TEST(risk_control_can_be_cancelled) {
  const Matrix scores(20, 1, 0.5);
  const std::vector<std::uint8_t> ones(20, 1);
  const LabelFlags labels(ones.data(), 20, 1);
  const Execution stop{.should_stop = [] { return true; }};
  const RiskOptions options{.confidence_level = 0.9};
  const RowLoss loss = [](LabelFlags flagged) { return Vector(flagged.rows); };
  const std::vector<std::function<void()>> calls = {
      [&] { control_recall(scores, labels, options, stop); },
      [&] { control_precision(scores, labels, options, stop); },
      [&] { control_loss(scores, loss, options, stop); }};
  int cancelled = 0;
  for (const auto& call : calls) {
    try {
      call();
    } catch (const Cancelled&) {
      ++cancelled;
    }
  }
  CHECK(cancelled == 3);
}

}  // namespace
}  // namespace leaveout::conformal
