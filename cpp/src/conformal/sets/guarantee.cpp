// What prediction sets promise, in words.
#include "core/checks.hpp"
#include "leaveout/conformal/sets.hpp"

namespace leaveout::conformal {

Guarantee set_guarantee(bool per_stratum, bool class_conditional) {
  const char* stratum = per_stratum ? " within each stratum" : "";
  if (class_conditional) {
    return {GuaranteeKind::finite_sample,
            core::join("for each known class", stratum,
                       ", the set of a row of that class holds it with probability at least the "
                       "confidence level, on average over the training rows and the test row"),
            {core::join("given their labels, the training rows and the test row are exchangeable "
                        "within each class",
                        per_stratum ? " of each stratum" : "")}};
  }
  return {GuaranteeKind::finite_sample,
          core::join("each set holds its label with probability at least the confidence level, on "
                     "average over the training rows and the test row",
                     per_stratum ? "," : "", stratum,
                     "; a set that is full for lack of scores, or for too many rare classes, "
                     "stands for new labels too"),
          {core::join("the training rows and the test row are exchangeable", stratum)}};
}

}  // namespace leaveout::conformal
