#include <algorithm>

#include "conformal/serving/method.hpp"
#include "conformal/serving/training.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/refitting.hpp"

namespace leaveout::conformal::serving {
namespace {

class Full final : public OneFit {
 public:
  Full(const Record& state, Index n_strata, const Execution& execution)
      : OneFit(state, n_strata, execution),
        rows_(read_rows(state, fit())),
        y_(read_per_row(state, "y", fit())),
        score_sizes_(read_per_row(state, "score_sizes", fit())),
        noise_scales_(read_noise_scales(state, fit())) {}

  Matrix intervals(const Query& query, const Execution& execution) const override {
    const Matrix x = fit().encode(query.table);
    const Vector scales = fit().noise_scales(query.table, execution);
    const Vector predictions = fit().predict(x, execution);
    Refitter refitter(fit(), rows_, y_, execution);
    Matrix intervals(x.rows(), 2 * std::ssize(query.levels));
    for (Index j = 0; j < x.rows(); ++j) {
      const auto refit = [&](double label) { return refitter.predictions_with(x.row(j), label); };
      const VectorView scale = scales.empty() ? VectorView() : VectorView(&scales[j], 1);
      const Vector ends =
          full_interval(refit, y_, score_sizes_, predictions[j],
                        fit().request(slice_rows(query, j, 1), scale), noise_scales_, execution);
      std::ranges::copy(ends, intervals.row(j).begin());
      core::checkpoint(execution, "refitting", j + 1, x.rows());
    }
    return intervals;
  }

 private:
  // Of the training rows.
  Matrix rows_;
  Vector y_;
  Vector score_sizes_;
  Vector noise_scales_;
};

}  // namespace

std::unique_ptr<Method> read_full(const Record& state, Index n_strata, const Execution& execution) {
  return std::make_unique<Full>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
