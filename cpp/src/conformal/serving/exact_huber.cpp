#include "leaveout/conformal/exact_huber.hpp"

#include "conformal/serving/method.hpp"
#include "conformal/serving/training.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal::serving {
namespace {

PreparedExactHuber prepare(const Record& state, const Fit& fit, const Execution& execution) {
  const auto* huber = std::get_if<HuberFit>(&fit.model());
  core::require(huber != nullptr, "this exact method needs a Huber model");
  return {*huber,
          read_per_row(state, "y", fit),
          fit.training_strata(),
          read_noise_scales(state, fit),
          read_shift_weights(state),
          execution};
}

class ExactHuber final : public OneFit {
 public:
  ExactHuber(const Record& state, Index n_strata, const Execution& execution)
      : OneFit(state, n_strata, execution), prepared_(prepare(state, fit(), execution)) {}

  Matrix intervals(const Query& query, const Execution& execution) const override {
    const Matrix x = fit().encode(query.table);
    const Vector scales = fit().noise_scales(query.table, execution);
    return prepared_.predict_interval(x, prepared_request(query, scales), execution);
  }

 private:
  PreparedExactHuber prepared_;
};

}  // namespace

std::unique_ptr<Method> read_exact_huber(const Record& state, Index n_strata,
                                         const Execution& execution) {
  return std::make_unique<ExactHuber>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
