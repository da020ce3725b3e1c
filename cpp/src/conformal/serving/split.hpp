// Split conformal intervals, and the lists of splits that other methods are made of.
#pragma once

#include <optional>

#include "conformal/serving/method.hpp"
#include "leaveout/conformal/error_scale.hpp"

namespace leaveout::conformal::serving {

// Values held at once, over all splits.
inline constexpr Index kMostHeldAnswers = 4'000'000;

struct Answers {
  Vector predictions;
  ErrorScales scales;

  ModelOutputs outputs() const {
    return {predictions, {}, scales.noise_scales, scales.noise_doubts};
  }
};

class Split final : public OneFit {
 public:
  Split(const Record& state, Index n_strata, const Execution& execution);

  const SplitCalibration& calibration() const { return calibration_; }
  Answers ask(const Table& table, const Execution& execution) const;
  Matrix intervals(const Query& query, const Execution& execution) const override;
  Distribution distribution(const Query& query, const Execution& execution) const override;

 private:
  SplitCalibration calibration_;
  std::optional<ErrorScale> error_scale_;
  // Empty if the error scale reads only the predictions.
  std::vector<Column> error_columns_;
};

std::vector<Split> read_splits(const Record& list, Index most, Index n_strata,
                               const Execution& execution);
// Each split knows only the categories of the rows that it was fitted on.
std::vector<Column> columns_of(std::span<const Split> splits);

}  // namespace leaveout::conformal::serving
