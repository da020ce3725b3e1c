#include "conformal/serving/method.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal::serving {
namespace {

class Exact final : public OneFit {
 public:
  Exact(const Record& state, Index n_strata, const Execution& execution)
      : OneFit(state, n_strata, execution) {
    const auto* ridge = std::get_if<RidgeFit>(&fit().model());
    core::require(ridge != nullptr, "the exact method needs a ridge model");
    core::require_same_rows("the model", ridge->rows.rows(), "the partition", fit().n_training());
  }

  Matrix intervals(const Query& query, const Execution& execution) const override {
    const Matrix x = fit().encode(query.table);
    const Vector scales = fit().noise_scales(query.table, execution);
    return predict_interval(std::get<RidgeFit>(fit().model()), x, fit().request(query, scales),
                            execution);
  }
};

}  // namespace

std::unique_ptr<Method> read_exact(const Record& state, Index n_strata,
                                   const Execution& execution) {
  return std::make_unique<Exact>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
