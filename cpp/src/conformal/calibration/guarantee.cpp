// What conformal intervals promise, in words.
#include "core/checks.hpp"
#include "leaveout/conformal/calibration.hpp"

namespace leaveout::conformal {

Guarantee coverage_guarantee(bool per_stratum) {
  return {GuaranteeKind::finite_sample,
          core::join("each interval holds its label with probability at least the confidence "
                     "level, on average over the training rows and the test row",
                     per_stratum ? ", within each stratum" : ""),
          {core::join("the training rows and the test row are exchangeable",
                      per_stratum ? " within each stratum" : "")}};
}

}  // namespace leaveout::conformal
