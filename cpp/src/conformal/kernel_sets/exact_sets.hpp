// The sets and p-values of full conformal prediction. `groups` are of the model's own rows.
#pragma once

#include "conformal/kernel_sets/exact_model.hpp"
#include "conformal/sets/rank_groups.hpp"

namespace leaveout::conformal {

LabelSets exact_sets(const ExactModel& model, const RankGroups& groups, MatrixView x,
                     const SetRequest& request, const Execution& execution);

Matrix exact_p_values(const ExactModel& model, const RankGroups& groups, MatrixView x,
                      const TestRows& rows, const Execution& execution);

}  // namespace leaveout::conformal
