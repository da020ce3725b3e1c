// Distributions of the methods that hold rows out. All test rows of a stratum share one list of
// sorted scores, and each turns it into points by a rising map of its own.
#pragma once

#include <optional>

#include "conformal/distribution/source.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal {

// The maps between signed scores and labels, one for each test row.
class ScoreMaps {
 public:
  struct Span {
    double least;
    double most;
  };
  struct Affine {
    double offset;
    double slope;
  };

  virtual ~ScoreMaps() = default;

  virtual Index rows() const = 0;
  // Whether the model can say anything of the row. `point` and `end` are asked only if so.
  virtual bool is_known(Index row) const = 0;
  virtual double point(Index row, double score) const = 0;
  // The point, moved down (sign −1) or up (sign 1) by more than rounding can lose.
  virtual double end(Index row, double score, double sign) const = 0;
  // The scores that tie with this label's.
  virtual Span scores_of(Index row, double y) const = 0;

  // Where every row's point is offset + slope·base(score), sums over the points are quick.
  virtual bool is_affine() const { return false; }
  virtual double base(double score) const { return score; }
  virtual Affine affine(Index /*row*/) const { return {0, 1}; }
};

// An infinite score gives no point, and counts against a bound on either side.
Distribution held_out_distribution(Calibration signed_scores, std::unique_ptr<const ScoreMaps> maps,
                                   Strata strata);

}  // namespace leaveout::conformal
