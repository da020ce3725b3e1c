// What the bindings of every method of prediction sets share.
#pragma once

#include "conformal.hpp"
#include "leaveout/conformal/sets.hpp"

namespace leaveout::saving {

LEAVEOUT_FIELDS(conformal::SetRequest, LEAVEOUT_FIELD(confidence_levels),
                LEAVEOUT_FIELD(test_strata), LEAVEOUT_FIELD(allow_empty),
                LEAVEOUT_FIELD(test_weights));

LEAVEOUT_FIELDS(conformal::SetCounts, LEAVEOUT_FIELD(n_scores), LEAVEOUT_FIELD(weights),
                LEAVEOUT_FIELD(n_needed), LEAVEOUT_FIELD(n_unknown), LEAVEOUT_FIELD(always_in),
                LEAVEOUT_FIELD(any_label));

}  // namespace leaveout::saving

namespace leaveout::bindings {

// Booleans of shape (rows, classes, levels).
py::array to_numpy(conformal::LabelSets sets);

}  // namespace leaveout::bindings
