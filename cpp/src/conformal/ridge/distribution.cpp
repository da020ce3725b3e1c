// The exact predictive distribution of ridge. leaveout/conformal/ridge.hpp defines the symbols, and
// form.hpp the words.
//
// Row i's point is the label whose signed score v is s_i/f_ij. Quantiles are one-sided bounds,
// which need only a shortlist. All other questions need every ρ_ij, and get them for one panel of
// test rows at a time.
#include <algorithm>
#include <cmath>

#include "conformal/distribution/source.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/ridge/kept.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

// A test row's signed score is (mapped y − offset − center)/stretch.
struct RowFrame {
  Index row;
  double center;
  double stretch;
  // The scored rows that alone determine their own predictions, and so have no point.
  Index n_unknown;
};

class RidgeSource final : public Distribution::Source {
 public:
  RidgeSource(std::shared_ptr<const PreparedRidge::Kept> kept, PreparedRidge prepared, MatrixView x,
              const IntervalRequest& request)
      : kept_(std::move(kept)),
        prepared_(std::move(prepared)),
        fit_(kept_->fit),
        x_(x),
        strata_(request.test_strata.begin(), request.test_strata.end()),
        scales_(request.test_noise_scales.begin(), request.test_noise_scales.end()) {}

  Index rows() const override { return x_.rows(); }

  Matrix bounds(VectorView levels, Side side, const Execution& execution) const override {
    const IntervalRequest request{{levels.begin(), levels.end()}, {}, strata_, scales_, side};
    return prepared_.predict_interval(x_, request, execution);
  }

  std::vector<PointCounts> count(VectorView y, const Execution& execution) const override {
    std::vector<PointCounts> counts(y.size());
    const auto rank = [&](const RowFrame& frame, std::span<double> scores) {
      const double mapped = fit_.options.target.forward(y[frame.row]);
      if (std::isinf(mapped)) {
        const Index below = mapped > 0 ? std::ssize(scores) : 0;
        counts[frame.row] = {below, below + frame.n_unknown, std::ssize(scores) + frame.n_unknown};
        return;
      }
      const double distance = mapped - fit_.target_offset - frame.center;
      const double slack = ridge_slack(fit_, std::abs(distance), frame.center);
      const double least = (distance - slack) / frame.stretch;
      const double most = (distance + slack) / frame.stretch;
      counts[frame.row] = {
          std::ranges::count_if(scores, [&](double v) { return v < least; }),
          std::ranges::count_if(scores, [&](double v) { return v <= most; }) + frame.n_unknown,
          std::ssize(scores) + frame.n_unknown};
    };
    for_each_frame(rank, execution);
    return counts;
  }

  void for_each_row(const Visit& visit, const Execution& execution) const override {
    const auto unmap = [&](const RowFrame& frame, std::span<double> values) {
      for (double& v : values) {
        v = fit_.options.target.inverse(fit_.target_offset + (frame.center + frame.stretch * v));
      }
      visit(frame.row, values);
    };
    for_each_frame(unmap, execution);
  }

 private:
  using FrameVisit = std::function<void(const RowFrame& frame, std::span<double> scores)>;

  // The scored rows of one stratum that have points: each one's s, and its direction/√(1 − h).
  struct Scored {
    Vector scores;
    Matrix directions;
    Index n_unknown = 0;
  };

  Scored describe(const RidgeForm& form, std::vector<Index> rows, VectorView all_scores,
                  const Execution& execution) const {
    Scored scored;
    scored.n_unknown = static_cast<Index>(
        std::erase_if(rows, [&](Index i) { return !std::isfinite(all_scores[i]); }));
    const Index n = std::ssize(rows);
    core::require_memory(8.0 * n * (form.size() + (kPanel + 1) * core::worker_count(execution)),
                         "this distribution", "ask only for quantiles, or use a split");
    scored.scores = core::gather<double>(all_scores, rows);
    scored.directions = Matrix::uninitialized(n, form.size());
    const auto pass = [&](Index begin, Index end, int) {
      form.directions(std::span(rows).subspan(begin, end - begin),
                      scored.directions.view().middle_rows(begin, end - begin));
      for (Index i = begin; i < end; ++i) {
        const double weight = 1 / std::sqrt(fit_.residual_variances[rows[i]]);
        for (double& value : scored.directions.row(i)) value *= weight;
      }
    };
    core::parallel_blocks(execution, n, rows_per_task(form.size()), pass);
    return scored;
  }

  // `cross` has room for a lane of values for each scored row.
  void visit_panel(const RidgeForm& form, const Scored& scored, std::span<const Index> rows,
                   Matrix& cross, const FrameVisit& visit) const {
    const Index n = std::ssize(scored.scores);
    RidgePanel panel = form.make_panel();
    Matrix buffer = Matrix::uninitialized(kPanel, x_.cols());
    form.project(scale_rows(fit_, core::gather_rows(x_, rows), 0, std::ssize(rows), buffer), panel);
    kernels::tiles().product(scored.directions.data(), form.size(), n, form.size(), false,
                             panel.z.data(), kPanel, cross.data());
    Vector scores(n);
    for (Index lane = 0; lane < std::ssize(rows); ++lane) {
      const Index j = rows[lane];
      const double far = distance_scale(fit_.options.scaling, x_.row(j));
      const double scale = far * scale_at(scales_, j);
      const double stretch = std::sqrt(scale * scale + panel.leverages[lane]);
      if (far >= kMostDistanceScale || !std::isfinite(stretch + panel.predictions[lane])) continue;
      const double shrink = 1 / stretch;
      for (Index i = 0; i < n; ++i) {
        scores[i] = meeting_score(scored.scores[i], cross(i, lane) * shrink);
      }
      visit({j, panel.predictions[lane], stretch, scored.n_unknown}, scores);
    }
  }

  // Calls `visit` from any thread, with each row's v at each of its points.
  void for_each_frame(const FrameVisit& visit, const Execution& execution) const {
    const RidgeForm& form = *kept_->form.get([&] { return checked_form(fit_, x_); });
    const Vector all_scores = training_scores(fit_);
    for (const auto& entry : rows_by_stratum("test_strata", strata_, rows())) {
      const std::span<const Index> test = entry.second;
      if (!kept_->scored.contains(entry.first)) continue;
      const Scored scored = describe(form, kept_->scored.at(entry.first), all_scores, execution);
      if (scored.scores.empty()) continue;
      std::vector<Matrix> crosses(core::worker_count(execution));
      const auto pass = [&](Index begin, Index end, int worker) {
        Matrix& cross = crosses[worker];
        if (cross.rows() == 0) cross = Matrix::uninitialized(std::ssize(scored.scores), kPanel);
        visit_panel(form, scored, test.subspan(begin, end - begin), cross, visit);
      };
      core::parallel_blocks(execution, std::ssize(test), kPanel, pass, "distributions");
    }
  }

  std::shared_ptr<const PreparedRidge::Kept> kept_;
  PreparedRidge prepared_;
  const RidgeFit& fit_;
  Matrix x_;
  std::vector<Index> strata_;
  Vector scales_;
};

}  // namespace

Distribution PreparedRidge::predict_distribution(MatrixView x,
                                                 const IntervalRequest& request) const {
  core::held_by("PreparedRidge", kept_);
  core::require(
      !kept_->weights.are_given(),
      "the training rows have weights, which a distribution does not take; prepare without them");
  require_ridge(kept_->fit, x);
  require_prepared_request(request, x.rows);
  // Scaling a row checks its values.
  Matrix buffer = Matrix::uninitialized(1, x.cols);
  for (Index j = 0; j < x.rows; ++j) scale_rows(kept_->fit, x, j, 1, buffer);
  return Distribution(std::make_shared<RidgeSource>(kept_, *this, x, request));
}

}  // namespace leaveout::conformal
