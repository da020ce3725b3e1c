// The steps of fit_local. Each works on a sample of a fixed size, or costs O(n log n).
//
//   1. The default tuner chooses the scaling, the map of y and the trend's kernel.
//   2. The trend is fitted, and twins are merged.
//   3. The process is tuned on the trend's residuals.
//   4. Some rows are read with their own label hidden. Their errors give the trust, the spread and
//      the narrowing.
#include <cmath>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/local/process_fit.hpp"
#include "conformal/local/state.hpp"
#include "conformal/local/trusted_range.hpp"
#include "conformal/ridge/predictor.hpp"
#include "conformal/tuning/ridge.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// The sizes of the samples. More rows can afford larger ones.
Index tuning_rows(Index n) { return std::clamp<Index>(n / 100, 704, 1408); }
Index landmarks(Index n) { return std::clamp<Index>(n / 200, 128, 256); }
Index hidden_labels(Index n) { return std::clamp<Index>(n / 50, 3500, 20'000); }
constexpr double kManyTwins = 20;
constexpr Index kTrendRows = 50'000;
constexpr Index kMostLinearColumns = 1000;

void require_arguments(MatrixView x, VectorView y, const TuningOptions& options) {
  core::require(suits_local_model(options),
                "the local model tunes its own kernel, alpha and length_scale, and has an "
                "intercept; leave those as they are, or use the exact method");
  core::require_no_infinity("X", x);
  core::require_count("the number of rows", x.rows, 1, Index{1} << 40);
  core::require_count("the number of columns", x.cols, 1, 1'000'000);
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  core::require_memory(8.0 * x.rows * (2.2 * x.cols + 16), "the local model",
                       "use fewer rows or columns");
}

// By least squares, in which no row counts for more than one of the largest tenth.
double fit_trust(std::span<const Reading> readings, VectorView residuals) {
  Vector sizes;
  for (Index i = 0; i < std::ssize(readings); ++i) {
    sizes.push_back(std::abs(residuals[i] - readings[i].residual) + std::abs(readings[i].residual));
  }
  Vector spare = sizes;
  const double large = std::max(core::select(spare, 9 * std::ssize(spare) / 10), 1e-100);
  // The sums start as if one row had favoured the trend alone.
  double squares = 1;
  double products = 0;
  for (Index i = 0; i < std::ssize(readings); ++i) {
    const double scale = std::max(sizes[i], large);
    squares += std::pow(readings[i].residual / scale, 2);
    products += readings[i].residual / scale * residuals[i] / scale;
  }
  return std::clamp(products / squares, 0.0, 1.25);
}

class Fitter {
 public:
  Fitter(const LocalOptions& options, const Execution& execution)
      : options_(options), execution_(execution), random_(options.seed, 1) {}

  LocalModel::State fit(MatrixView x, VectorView y) {
    TrustedRange range(core::gather<double>(y, sample(x.rows, kTrendRows)));
    for (int round = 0; round < 2; ++round) {
      const RidgeOptions tuned = tune(x, y, range);
      scale_rows(x, y, range);
      if (!fit_trend(tuned, range)) break;
    }
    fit_process_to_sets();
    fit_scales();
    return std::move(state_);
  }

 private:
  std::vector<Index> sample(Index size, Index most) {
    return random_.subset(size, std::min(size, most));
  }

  RidgeOptions tune(MatrixView x, VectorView y, const TrustedRange& range) {
    Pilot columns = narrow_columns(x, options_.tuning.variables);
    state_.places = std::move(columns.places);
    TuningOptions options = options_.tuning;
    options.variables = variables_ = std::move(columns.variables);
    options.tune_score_offset = false;
    const std::vector<Index> some = sample(x.rows, tuning_rows(x.rows));
    const Matrix rows =
        narrow_rows(core::gather_rows(x, some), state_.places, std::ssize(variables_));
    Vector labels = core::gather<double>(y, some);
    for (double& label : labels) label = range.pull_in(label);
    RidgeOptions tuned = tune_ridge(rows, labels, 0, options, execution_);
    state_.scaling = std::exchange(tuned.scaling, {});
    state_.units.map = std::exchange(tuned.target, {});
    return tuned;
  }

  // Far rows are left out, unless there are no others, and wild labels are pulled in.
  void scale_rows(MatrixView x, VectorView y, const TrustedRange& range) {
    const Index cols = std::ssize(variables_);
    rows_ = Matrix::uninitialized(x.rows, cols);
    labels_.resize(x.rows);
    std::vector<char> is_far(x.rows);
    core::parallel_blocks(execution_, x.rows, 1024, [&](Index begin, Index end, int) {
      const Matrix narrow = narrow_rows(x.middle_rows(begin, end - begin), state_.places, cols);
      const Vector no_offsets(cols);
      for (Index i = begin; i < end; ++i) {
        scale_row(state_.scaling, no_offsets, narrow, i - begin, rows_.row(i));
        is_far[i] = static_cast<char>(distance_scale(state_.scaling, narrow.row(i - begin)) > 1);
        labels_[i] = state_.units.map.forward(range.pull_in(y[i]));
      }
    });
    wild_.clear();
    Index kept = 0;
    for (Index i = 0; i < x.rows; ++i) {
      if (is_far[i] != 0) continue;
      if (kept < i) std::ranges::copy(rows_.row(i), rows_.row(kept).begin());
      if (range.pull_in(y[i]) != y[i]) wild_[kept] = y[i];
      labels_[kept++] = labels_[i];
    }
    if (kept > 0) labels_.resize(kept);
    standardize_labels();
  }

  void standardize_labels() {
    LabelUnits& units = state_.units;
    units.center = core::median(labels_);
    double spread = 0;
    for (const double label : labels_)
      spread += std::abs(label - units.center) / std::ssize(labels_);
    core::require(std::isfinite(spread), "the range of y overflows; divide y by a constant");
    units.unit = spread > 0 ? spread : 1;
    for (double& label : labels_) label = (label - units.center) / units.unit;
  }

  MatrixView rows() const { return rows_.view().middle_rows(0, std::ssize(labels_)); }

  // Returns whether the trend explains wild labels, for which the range is then widened.
  bool fit_trend(RidgeOptions options, TrustedRange& range) {
    const std::vector<Index> some = sample(rows().rows, kTrendRows);
    const Matrix x = core::gather_rows(rows(), some);
    sets_ = merge_twins(rows_.view().middle_rows(0, rows().rows));
    distinct_.x = rows_.view().middle_rows(0, std::ranges::max(sets_) + 1);
    options.kernel.landmarks =
        core::gather_rows(distinct_.x, sample(distinct_.x.rows, landmarks(rows().rows)));
    // The linear part costs the square of the columns, and the other parts can stand in for it.
    if (x.cols() > kMostLinearColumns) options.kernel.linear_weight = 0;
    const Vector labels = core::gather<double>(labels_, some);
    const RidgeFit fit = fit_ridge(x, labels, options, {}, execution_);
    state_.trend = predictor_of(fit);
    const Vector left_out = leave_one_out_predictions(fit, labels);
    Vector wild;
    Vector predictions;
    for (Index k = 0; k < std::ssize(some); ++k) {
      if (!wild_.contains(some[k])) continue;
      wild.push_back(wild_[some[k]]);
      predictions.push_back(state_.units.to_y(left_out[k]));
    }
    return range.widen_for_explained(wild, predictions);
  }

  void fit_process_to_sets() {
    distinct_.trends = predict(state_.trend, distinct_.x, execution_);
    distinct_.labels.resize(distinct_.x.rows);
    distinct_.first_labels.resize(distinct_.x.rows);
    for (Index i = 0; i < std::ssize(sets_); ++i) {
      if (distinct_.labels[sets_[i]].count == 0) distinct_.first_labels[sets_[i]] = labels_[i];
      distinct_.labels[sets_[i]].add(labels_[i]);
    }
    std::vector<Index> order;
    state_.process = fit_process(std::move(distinct_), state_.trend.options.kernel, variables_,
                                 random_, order, execution_);
    // From here on, a set is known by its row of the tree.
    rows_ = {};
    std::vector<Index> places(order.size());
    for (Index k = 0; k < std::ssize(order); ++k) places[order[k]] = k;
    for (Index& set : sets_) set = places[set];
  }

  void fit_scales() {
    const Process& process = state_.process;
    const std::vector<Index> some = sample(std::ssize(sets_), hidden_labels(std::ssize(sets_)));
    const Index count = std::ssize(some);
    std::vector<Reading> readings(count);
    Vector errors(count);
    Matrix inputs(count, kClues + process.tree.cols());
    const auto pass = [&](Index begin, Index end, int) {
      Reader reader(process);
      for (Index k = begin; k < end; ++k) {
        const HiddenLabel hidden{sets_[some[k]], labels_[some[k]]};
        const std::span<double> point = inputs.row(k).subspan(kClues);
        process.tree.copy_row(hidden.row, point);
        // Among many twins one label hardly matters. Hiding it would move their mean by a trace of
        // that very label, which the spread could learn to read.
        const bool hides = process.counts[hidden.row] < kManyTwins;
        readings[k] = reader.read(point, process.trends[hidden.row],
                                  hides ? std::optional(hidden) : std::nullopt);
        std::ranges::copy(readings[k].clues, inputs.row(k).begin());
        errors[k] = hidden.label - process.trends[hidden.row];
      }
    };
    core::parallel_blocks(execution_, count, 2 * kPanel, pass, "fitting");
    state_.trust = fit_trust(readings, errors);
    for (Index k = 0; k < count; ++k) errors[k] -= state_.trust * readings[k].residual;
    state_.spread = fit_spread(inputs, kClues, errors);
    std::vector<LeftOut> left_out;
    left_out.reserve(count);
    for (Index k = 0; k < count; ++k) {
      left_out.push_back(
          {labels_[some[k]] - errors[k], errors[k], state_.spread.at(inputs.row(k))});
    }
    state_.adaptive = options_.adaptive;
    state_.narrowing = choose_narrowing(left_out, state_.units, !options_.adaptive);
  }

  const LocalOptions& options_;
  const Execution& execution_;
  core::Random random_;
  LocalModel::State state_;
  // For each narrow column.
  std::vector<Index> variables_;
  // The y of each fitted row whose label was pulled in.
  std::map<Index, double> wild_;
  // Scaled. Once twins are merged, only the distinct rows at the top count.
  Matrix rows_;
  // One for each row that is fitted.
  Vector labels_;
  std::vector<Index> sets_;
  DistinctRows distinct_;
};

}  // namespace

LocalModel fit_local(MatrixView x, VectorView y, const LocalOptions& options,
                     const Execution& execution) {
  require_arguments(x, y, options.tuning);
  return LocalModel(std::make_shared<LocalModel::State>(Fitter(options, execution).fit(x, y)));
}

}  // namespace leaveout::conformal
