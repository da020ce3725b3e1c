// The two methods that widen their intervals by a stability bound.
#include <optional>

#include "conformal/serving/method.hpp"
#include "conformal/serving/training.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/prepared.hpp"
#include "leaveout/conformal/refitting.hpp"

namespace leaveout::conformal::serving {
namespace {

class LeaveOneOut : public OneFit {
 public:
  LeaveOneOut(const Record& state, Index n_strata, const Execution& execution)
      : OneFit(state, n_strata, execution),
        y_(read_per_row(state, "y", fit())),
        predictions_(read_per_row(state, "predictions", fit())),
        noise_scales_(read_noise_scales(state, fit())) {
    core::require(std::holds_alternative<HuberFit>(fit().model()) ||
                      std::holds_alternative<SgdFit>(fit().model()),
                  "a ridge model has no stability bound");
    if (const auto* huber = std::get_if<HuberFit>(&fit().model())) {
      prepared_.emplace(*huber, residuals_of(y_, predictions_), fit().training_strata(),
                        noise_scales_);
    }
  }

  Matrix intervals(const Query& query, const Execution& execution) const override {
    const Matrix x = fit().encode(query.table);
    const Vector scales = fit().noise_scales(query.table, execution);
    if (prepared_) {
      return prepared_->predict_interval(x, prepared_request(query, scales), execution);
    }
    return stable_intervals(residuals_of(y_, predictions_), fit().predict(x, execution),
                            bounds(x, execution), fit().request(query, scales), noise_scales_,
                            execution);
  }

 protected:
  std::vector<StabilityBound> bounds(MatrixView x, const Execution& execution) const {
    const auto* huber = std::get_if<HuberFit>(&fit().model());
    return huber != nullptr ? stability_bounds(*huber, x, execution)
                            : stability_bounds(std::get<SgdFit>(fit().model()), x, execution);
  }

  // Of the training rows.
  Vector y_;
  Vector predictions_;
  Vector noise_scales_;

 private:
  std::optional<PreparedLeaveOneOut> prepared_;
};

class ReplaceOne final : public LeaveOneOut {
 public:
  ReplaceOne(const Record& state, Index n_strata, const Execution& execution)
      : LeaveOneOut(state, n_strata, execution), rows_(read_rows(state, fit())) {}

  Matrix intervals(const Query& query, const Execution& execution) const override {
    const Matrix x = fit().encode(query.table);
    const Vector scales = fit().noise_scales(query.table, execution);
    Refitter refitter(fit(), rows_, y_, execution);
    const auto refit = [&](Index j, double label) {
      return refitter.predictions_with(x.row(j), label);
    };
    return replace_one_intervals(refit, y_, predictions_, fit().predict(x, execution),
                                 half_bounds(x, execution), fit().request(query, scales),
                                 noise_scales_, execution);
  }

 private:
  // Only the published bound has a form of its own for a change of label.
  std::vector<StabilityBound> half_bounds(MatrixView x, const Execution& execution) const {
    const auto* huber = std::get_if<HuberFit>(&fit().model());
    if (huber == nullptr || huber->options.bound != HuberBound::published) {
      return bounds(x, execution);
    }
    return stability_bounds(*huber, x, HuberBound::half_replace_one, execution);
  }

  Matrix rows_;
};

}  // namespace

std::unique_ptr<Method> read_leave_one_out(const Record& state, Index n_strata,
                                           const Execution& execution) {
  return std::make_unique<LeaveOneOut>(state, n_strata, execution);
}

std::unique_ptr<Method> read_replace_one(const Record& state, Index n_strata,
                                         const Execution& execution) {
  return std::make_unique<ReplaceOne>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
