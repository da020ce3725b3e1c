// Mistakes that only a C++ caller can make. Each must throw InvalidArgument, and say what is wrong.
#include <utility>

#include "check.hpp"
#include "interface/fits.hpp"
#include "leaveout/certify/dependence.hpp"
#include "leaveout/conformal/bagging.hpp"
#include "leaveout/conformal/cross.hpp"
#include "leaveout/conformal/drift.hpp"
#include "leaveout/conformal/error_scale.hpp"
#include "leaveout/conformal/exact_huber.hpp"
#include "leaveout/conformal/online.hpp"
#include "leaveout/conformal/outliers.hpp"
#include "leaveout/conformal/prepared.hpp"
#include "leaveout/conformal/refitting.hpp"
#include "leaveout/conformal/risk.hpp"
#include "leaveout/conformal/set_calibration.hpp"
#include "leaveout/conformal/set_metrics.hpp"
#include "leaveout/conformal/weights.hpp"
#include "leaveout/voting/refit.hpp"

namespace leaveout::conformal {
namespace {

// Moves from the object, and returns what is left.
template <class T>
T& emptied(T&& object) {
  [[maybe_unused]] const auto taken = std::move(object);  // NOLINT(*-move-forwarding-reference)
  return object;                                          // NOLINT(bugprone-use-after-move)
}

#define CHECK_MOVED(...) CHECK_REJECTS("was moved from", __VA_ARGS__)

TEST(a_moved_from_model_says_so) {
  const Fits& fits = small_fits();
  const Matrix& x = fits.data.x;
  const Vector& y = fits.data.y;
  const std::vector<Index>& labels = fits.data.labels;
  const Matrix& shares = fits.data.shares;
  const HuberFit huber = fit_huber(x, y);
  const SplitCalibration split(ConformityScore::absolute, {y}, y);
  CHECK_MOVED(emptied(Classifier(fits.classifier)).predict_set(x));
  CHECK_MOVED(emptied(LoadedClassifier(fits.classifier, {}, {})).classifier().n_classes());
  CHECK_MOVED(emptied(LoadedRegressor(fits.loaded_exact)).predict(x));
  CHECK_REJECTS("is empty", emptied(LocalModel(fits.local.local.value())).predict(x));
  CHECK_MOVED(emptied(SplitCalibration(split)).predict_interval({y}));
  CHECK_MOVED(emptied(split.predict_distribution({y})).rows());
  CHECK_MOVED(emptied(SetCalibration({shares}, labels)).counts(0.9));
  CHECK_MOVED(emptied(fit_error_scale(ConformityScore::absolute, {y}, y)).predict({y}));
  CHECK_MOVED(emptied(NeighborDetector(x)).scores(x));
  CHECK_MOVED(emptied(PreparedRidge(fits.exact.ridge)).predict_interval(x));
  CHECK_MOVED(emptied(PreparedRidge(fits.exact.ridge)).predict_distribution(x));
  CHECK_MOVED(emptied(PreparedLeaveOneOut(huber, y)).predict_interval(x));
  CHECK_MOVED(emptied(PreparedExactHuber(huber, y)).training_scores());
}

TEST(moved_from_scores_and_streams_say_so) {
  const Vector half = {0.5};
  Calibration scores({half});
  emptied(scores);
  CHECK_MOVED(scores.given());
  CHECK_MOVED(scores.sorted_scores(0, Tail::both));
  CHECK_MOVED(scores.quantile(0.9, 0, Tail::both));
  CHECK_MOVED(scores.thresholds(half, Tail::both, 1));
  CHECK_MOVED(scores.p_values(half, Tail::both));
  CHECK_MOVED(scores.distribution(half, half));
  CHECK_MOVED(scores.why_infinite(0.9));
  CHECK_MOVED(emptied(DriftAlarm(half)).update(half));
  CHECK_MOVED(save_drift_alarm(emptied(DriftAlarm(half)), "unwritten"));
  OnlineConformal live;
  emptied(live);
  CHECK_MOVED(live.predict_interval(half));
  CHECK_MOVED(live.update(half));
  CHECK_MOVED(live.warm_start(Matrix(1, 1), Matrix(1, 1)));
  CHECK_MOVED(live.guarantee());
  CHECK_MOVED(OnlineConformal(live).n_steps());
  CHECK_MOVED(save_online(live, "unwritten"));
  live = OnlineConformal();
  CHECK(live.n_series() == 1);
}

TEST(a_moved_from_value_stays_valid) {
  Matrix matrix(2, 3, 1.0);
  CHECK(emptied(matrix).rows() == 0 && matrix.cols() == 0);
  LabelSets sets(2, 2, 1);
  CHECK_REJECTS("among 0 rows", emptied(sets).labels(0));
  certify::Estimated model(std::make_shared<certify::ReversibleChain>(2));
  CHECK(emptied(model).reversible_gap() == 0.5);
}

TEST(an_empty_callback_is_refused) {
  const Vector y = {1, 2, 3};
  CHECK_REJECTS("member is empty", bagged_mean({}, 2, 3, 0, 1));
  CHECK_REJECTS("refit is empty", full_interval({}, y, y, 1));
  CHECK_REJECTS("refit is empty", replace_one_intervals({}, y, y, y, {}));
  CHECK_REJECTS("loss is empty", control_loss(Matrix(3, 1), {}, {}));
  CHECK_REJECTS("", voting::run_refit(y, 2, {}));
}

TEST(a_view_of_no_real_memory_is_refused_at_once) {
  constexpr Index kGiant = Index{1} << 60;
  const Fits& fits = small_fits();
  const Vector& y = fits.data.y;
  const LoadedClassifier loaded(fits.classifier, {}, {});
  for (const MatrixView x : {MatrixView(y.data(), kGiant, 0), MatrixView(y.data(), 0, kGiant),
                             MatrixView(y.data(), -1, 2), MatrixView(nullptr, 5, 2)}) {
    CHECK_REJECTS("has shape", row_draws(x));
    CHECK_REJECTS("has shape", fit_imputer(x));
    CHECK_REJECTS("has shape", fit_classifier(x, fits.data.labels));
    CHECK_REJECTS("has shape", fits.loaded_exact.predict_interval(x));
    CHECK_REJECTS("has shape", loaded.predict_set(x));
    CHECK_REJECTS("has shape", predict(fits.local, x));
    // These may name another of the view's faults first.
    CHECK_REJECTS("", fit_local(x, y));
    CHECK_REJECTS("", tune_exact_huber(x, y, 100));
    CHECK_REJECTS("", predict_intervals(fits.exact, x, {}));
    CHECK_REJECTS("", predict_distribution(fits.exact, x).mean());
    CHECK_REJECTS("", predict_distribution(fits.local, x).mean());
    CHECK_REJECTS("", fits.classifier.p_values(x));
    CHECK_REJECTS("", NeighborDetector(x).scores(x));
    CHECK_REJECTS("", online_intervals(x, x));
    CHECK_REJECTS("", label_scores({x}, fits.data.labels));
  }
}

TEST(a_negative_count_or_stratum_is_refused) {
  const Fits& fits = small_fits();
  const Matrix& x = fits.data.x;
  const Vector& y = fits.data.y;
  const std::vector<Index>& labels = fits.data.labels;
  const Matrix& shares = fits.data.shares;
  const Calibration scores({y});
  CHECK_REJECTS("stratum=-2", scores.quantile(0.9, -2, Tail::both));
  CHECK_REJECTS("stratum=-2", scores.sorted_scores(-2, Tail::both));
  CHECK_REJECTS("stratum=-2", fits.classifier.counts(0.9, -2));
  CHECK_REJECTS("stratum=-2", SetCalibration({shares}, labels).counts(0.9, -2));
  CHECK(scores.quantile(0.9, kUnscored, Tail::both) == test::kInf);
  CHECK_REJECTS("n_samples=0", tune_exact_huber(x, y, 0));
  CHECK_REJECTS("least=-2", draw_group_split(labels, 0.25, -2));
  CHECK_REJECTS("n_rows=-2", prefers_local(-2));
}

TEST(every_call_refuses_a_level_outside_zero_and_one) {
  const Fits& fits = small_fits();
  const Matrix& x = fits.data.x;
  const Vector& y = fits.data.y;
  const SplitCalibration split(ConformityScore::absolute, {y}, y);
  const ModelOutputs outputs{y};
  for (const double level : {0.0, 1.0, std::nan(""), -test::kInf}) {
    const Vector levels = {0.9, level};
    CHECK_REJECTS("confidence_level", predict_intervals(fits.exact, x, {levels}));
    CHECK_REJECTS("confidence_level", predict_intervals(fits.local, x, {levels}));
    CHECK_REJECTS("confidence_level", fits.loaded_exact.predict_interval(x, {levels}));
    CHECK_REJECTS("confidence_level", fits.classifier.predict_set(x, {levels}));
    CHECK_REJECTS("confidence_level", fits.classifier.counts(level));
    CHECK_REJECTS("confidence_level", split.predict_interval(outputs, {levels}));
    CHECK_REJECTS("confidence_level", split.predict_distribution(outputs).predict_interval(levels));
    CHECK_REJECTS("confidence_level", cross_intervals({&split, 1}, {&outputs, 1}, {levels}));
    CHECK_REJECTS("confidence_level", DriftAlarm(y, {level}));
    CHECK_REJECTS("confidence_level", OnlineConformal({.confidence_level = level}, 1));
  }
}

TEST(every_call_refuses_values_that_do_not_suit_the_rows) {
  const Fits& fits = small_fits();
  const Matrix& x = fits.data.x;
  const Vector& y = fits.data.y;
  const std::vector<Index>& labels = fits.data.labels;
  const SplitCalibration split(ConformityScore::absolute, {y}, y, {}, y);
  for (const Vector& bad : {Vector{1, 2}, Vector(y.size(), std::nan(""))}) {
    CHECK_REJECTS("shift_weights", fit_classifier(x, labels, {.shift_weights = bad}));
    CHECK_REJECTS("weights", split.predict_interval({y}, {.test_weights = bad}));
    CHECK_REJECTS("", fit_local(x, bad));
    CHECK_REJECTS("", fit_error_scale(ConformityScore::absolute, {y}, bad));
    CHECK_REJECTS("", SetCalibration::from_scores(bad, labels, {.n_classes = 2}));
  }
  for (const std::vector<Index>& bad : {std::vector<Index>(3), std::vector<Index>(y.size(), -5)}) {
    CHECK_REJECTS("roles", fit_classifier_with_roles(x, labels, {}, {.strata = bad}));
    CHECK_REJECTS("strata", predict_intervals(fits.exact, x, {.test_strata = bad}));
    CHECK_REJECTS("strata", split.predict_interval({y}, {.test_strata = bad, .test_weights = y}));
    CHECK_REJECTS("groups", summarize_sets(labels, LabelSets(x.rows(), 2, 1), bad));
  }
  CHECK_REJECTS("2 levels", summarize_sets(labels, LabelSets(x.rows(), 2, 2)));
}

}  // namespace
}  // namespace leaveout::conformal
