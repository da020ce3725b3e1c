#include "conformal/serving/method.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/prepared.hpp"

namespace leaveout::conformal::serving {
namespace {

PreparedRidge prepare(const Record& state, const Fit& fit) {
  const auto* ridge = std::get_if<RidgeFit>(&fit.model());
  core::require(ridge != nullptr, "the exact method needs a ridge model");
  core::require_same_rows("the model", ridge->rows.rows(), "the partition", fit.n_training());
  return PreparedRidge(*ridge, fit.training_strata(), read_shift_weights(state));
}

class Exact final : public OneFit {
 public:
  Exact(const Record& state, Index n_strata, const Execution& execution)
      : OneFit(state, n_strata, execution), prepared_(prepare(state, fit())) {}

  Matrix intervals(const Query& query, const Execution& execution) const override {
    const Matrix x = fit().encode(query.table);
    const Vector scales = fit().noise_scales(query.table, execution);
    return prepared_.predict_interval(x, prepared_request(query, scales), execution);
  }

  Distribution distribution(const Query& query, const Execution& execution) const override {
    const Vector scales = fit().noise_scales(query.table, execution);
    return prepared_.predict_distribution(
        fit().encode(query.table), {.test_strata = query.strata, .test_noise_scales = scales});
  }

 private:
  PreparedRidge prepared_;
};

}  // namespace

std::unique_ptr<Method> read_exact(const Record& state, Index n_strata,
                                   const Execution& execution) {
  return std::make_unique<Exact>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
