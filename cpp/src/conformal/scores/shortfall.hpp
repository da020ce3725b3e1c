// What cross-conformal intervals and sets lose. leaveout/conformal/cross.hpp gives both shortfalls.
#pragma once

#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// The scored rows that a test row is ranked among, and the folds that hold any of them.
struct FoldCounts {
  double folds = 0;
  double scores = 0;

  double shortfall_of_any() const { return 2 * (folds - 1) / (scores + folds); }
  double shortfall_of_alike() const { return (1 - folds / scores) / (folds + 1); }
};

// What the shortfall of alike folds rests on, if each has this many rows.
void assume_alike_folds(Guarantee& guarantee, Index fold_size);

}  // namespace leaveout::conformal
