// A *point* is a row as the classifier's kernel sees it: its scaled columns, and then its numeric
// columns once more, whitened. Whitening makes the scatter within the classes round. It brings out
// a direction that tells classes apart but is hidden among correlated columns, which no length
// scale of a single column can do.
#pragma once

#include <vector>

#include "conformal/tuning/pilot.hpp"
#include "leaveout/execution.hpp"

namespace leaveout::conformal {

struct PointMap {
  // Each column is first added into its place, as in tuning/pilot.hpp.
  std::vector<Index> places;
  // For each place, its variable. The scaling is of the places too.
  std::vector<Index> variables;
  Scaling scaling;
  // Lower triangular, with a row for each numeric column. Empty if nothing is whitened.
  Matrix whitener;

  Index size() const { return std::ssize(variables) + whitener.rows(); }
  // The places that are not one-hot.
  std::vector<Index> numeric() const;
};

struct Points {
  Matrix values;
  // Above 1 for a far row; see features/far_rows.hpp.
  Vector noise_scales;
};

// For the pilot's narrow columns. Its y holds the classes, numbered from 0 without gaps.
PointMap fit_point_map(const Pilot& pilot);

void require_point_map(const PointMap& map);

// A row gives the same point, to the last bit, in any batch.
Points to_points(const PointMap& map, MatrixView x, const Execution& execution);

}  // namespace leaveout::conformal
