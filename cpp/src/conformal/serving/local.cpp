#include "conformal/saved/calibration.hpp"
#include "conformal/serving/method.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal::serving {
namespace {

class Local final : public OneFit {
 public:
  Local(const Record& state, Index n_strata, const Execution& execution)
      : OneFit(state, n_strata, execution),
        scores_(read_held<Calibration>(state.at("scores"), "Calibration", execution)) {
    core::require(std::holds_alternative<LocalModel>(fit().model()),
                  "the local method needs a local model");
  }

  Matrix intervals(const Query& query, const Execution& execution) const override {
    return std::get<LocalModel>(fit().model())
        .predict_interval(fit().encode(query.table), scores_, prepared_request(query, {}),
                          execution);
  }

  Distribution distribution(const Query& query, const Execution& execution) const override {
    return std::get<LocalModel>(fit().model())
        .predict_distribution(fit().encode(query.table), scores_, query.strata, execution);
  }

 private:
  Calibration scores_;
};

}  // namespace

std::unique_ptr<Method> read_local(const Record& state, Index n_strata,
                                   const Execution& execution) {
  return std::make_unique<Local>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
