// The Venn-Abers pairs of every possible test score, from one pass over the calibration rows.
#pragma once

#include <utility>
#include <vector>

#include "leaveout/conformal/venn_abers.hpp"

namespace leaveout::conformal {

// Each row is a score, and whether it belongs to the class.
VennAbersSteps venn_abers_steps(std::vector<std::pair<double, bool>> rows);

}  // namespace leaveout::conformal
