// What is proven about a selection, in words.
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {

Guarantee selection_guarantee(PValueKind kind, Correction correction) {
  Guarantee guarantee;
  guarantee.assumptions = {"the training and test rows are independent draws from one distribution",
                           "the threshold and the level were fixed beforehand"};
  if (kind == PValueKind::approximate) {
    guarantee.statement =
        "nothing is proven: the p-values rest on an approximate stability bound; split p-values "
        "have a proof";
  } else if (kind == PValueKind::valid && correction == Correction::benjamini_hochberg) {
    guarantee.statement =
        "each p-value is valid, but no proof is known that Benjamini-Hochberg controls their "
        "false discovery rate; the Benjamini-Yekutieli correction has one";
  } else {
    guarantee.kind = GuaranteeKind::finite_sample;
    guarantee.statement =
        "the share of wrong picks among the selected rows is at most the level, on average over "
        "the training and test rows";
  }
  return guarantee;
}

}  // namespace leaveout::conformal
