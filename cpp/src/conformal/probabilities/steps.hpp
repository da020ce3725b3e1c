// The Venn-Abers pairs of every possible test score, from one pass over the calibration rows.
#pragma once

#include "leaveout/conformal/venn_abers.hpp"

namespace leaveout::conformal {

// The scores of the rows outside the class, and of those in it.
VennAbersSteps venn_abers_steps(Vector negatives, Vector positives);

}  // namespace leaveout::conformal
