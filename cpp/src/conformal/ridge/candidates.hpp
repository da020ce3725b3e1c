// The training rows that test rows are ranked among, for one call, stratum and band of weights.
// form.hpp and shortlist.hpp define the words.
//
// Shortlists and directions are worked out when first needed, and kept for later calls while there
// is room.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "conformal/ridge/kept.hpp"

namespace leaveout::conformal {

// A tier's shortlist, and either its rounded form or the direction/√(1 − h) of each row on it.
struct Candidates {
  const Shortlist* shortlist = nullptr;
  Shortlist spare;
  const RoundedList* rounded = nullptr;
  RoundedList spare_rounded;
  std::vector<const double*> directions;
};

// Any number of threads may ask it at once.
class CandidateFinder {
 public:
  // `form` is null if test rows are taken alone, and so need no directions.
  CandidateFinder(const PreparedRidge::Kept& kept, const RidgeForm* form,
                  const IntervalRequest& request, Index stratum, int band);

  // `level` is a position among the request's. The result may point into this object.
  void find(Index level, int tier, Candidates& found, const Execution& execution);

  // That of a test row among the copies on the shortlist, counted from 0.
  Index rank_of(Index row, Index level, const Shortlist& shortlist) const {
    return shortlist.rank + kept_.weights.beyond_first(stratum_, request_.confidence_levels[level],
                                                       request_.test_weights, row);
  }

 private:
  core::Memo<Shortlist>::Key key(Index level, int tier) const;
  Shortlister& shortlister(Index level);
  void compute_directions(std::span<const Index> rows, const Execution& execution);
  std::vector<const double*> directions_of(std::span<const Index> rows, const Execution& execution);

  const PreparedRidge::Kept& kept_;
  const RidgeForm* form_;
  const IntervalRequest& request_;
  Index stratum_;
  std::vector<RankRange> ranks_;
  std::mutex lock_;
  // By level. They are this call's own copies, since they grow.
  std::vector<std::optional<Shortlister>> shortlisters_;
  // By training row, those that found no room among the kept ones.
  std::unordered_map<Index, Vector> own_directions_;
};

inline double inverse_deviation(const RidgeFit& fit, Index row) {
  return 1 / std::sqrt(fit.residual_variances[row]);
}

}  // namespace leaveout::conformal
