// The rank and quantile on which every conformal interval rests.
#pragma once

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// k = ⌈c·(n + 1)⌉, where c is the decimal that was meant: 0.56 × 25 gives 14. It may exceed n.
Index conformal_rank(Index n_scores, double confidence_level);

// The fewest scores that give a finite interval.
Index scores_needed(double confidence_level);

// The k-th smallest score, or infinity if there are fewer than k. Scores may be infinite.
double conformal_quantile(VectorView scores, double confidence_level);

}  // namespace leaveout::conformal
