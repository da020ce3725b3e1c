#include "conformal/serving/split.hpp"

#include <limits>

#include "conformal/saved/calibration.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/rounding.hpp"

namespace leaveout::conformal::serving {

Split::Split(const Record& state, Index n_strata, const Execution& execution)
    : OneFit(state, n_strata, execution),
      scores_(read_held<Calibration>(state.at("scores"), "Calibration", execution)),
      typical_size_(state.at("typical_size").number()) {
  const Record& score = state.at("score");
  core::require<Refusal>(kind_of(score) == "Absolute", "holds the score ", name_of(score),
                         ", which this release does not run in C++; upgrade leaveout");
  // This score has no attributes, but it does have a version.
  state_of(score, "Absolute");
}

Matrix Split::intervals(const Query& query, const Execution& execution) const {
  return intervals(query, predict(query.table, execution), execution);
}

Matrix Split::intervals(const Query& query, VectorView predictions,
                        const Execution& execution) const {
  Matrix radii =
      scores_.thresholds(query.levels, Tail::both, std::ssize(predictions), {query.strata});
  const Vector scales = fit().noise_scales(query.table, execution);
  for (Index j = 0; j < std::ssize(scales); ++j) {
    for (double& radius : radii.row(j)) radius *= scales[j];
  }
  return allow_for_rounding(intervals_around(predictions, radii), predictions,
                            std::numeric_limits<double>::epsilon(), typical_size_);
}

std::unique_ptr<Method> read_split(const Record& state, Index n_strata,
                                   const Execution& execution) {
  return std::make_unique<Split>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
