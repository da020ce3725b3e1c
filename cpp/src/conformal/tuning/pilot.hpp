// The part of a pilot that tuning looks at: no wild rows, and no one-hot columns that it leaves
// unused.
//
// One-hot columns come from all the rows, so a scored row's category can add a column of zeros to
// the pilot. That changes rounding, and a search can turn a last digit into another choice. So each
// variable keeps the columns that the pilot uses, and then one spare column that stands for all its
// others. What is tuned on these narrow columns is widened again by copying.
#pragma once

#include <vector>

#include "leaveout/conformal/transforms.hpp"

namespace leaveout::conformal {

struct Pilot {
  Matrix x;
  Vector y;
  // For each narrow column.
  std::vector<Index> variables;
  // Standardises x, and has a reach.
  Scaling scaling;
  // For each column as given, the narrow one that stands for it.
  std::vector<Index> places;

  // From values for the narrow columns to values for those given, and back.
  Vector widen(VectorView values) const;
  Scaling widen(Scaling narrow) const;
  Kernel widen(Kernel narrow) const;
  Vector narrow(VectorView values) const;
  Scaling narrow(Scaling wide) const;
};

// A pilot that has only its places and variables, as these rows decide them.
Pilot narrow_columns(MatrixView x, std::span<const Index> variables);

enum class Columns { used, all };

Pilot prepare_pilot(MatrixView x, VectorView y, std::span<const Index> variables,
                    Columns columns = Columns::used);

// Adds each column of x into its place among `cols` columns.
Matrix narrow_rows(MatrixView x, std::span<const Index> places, Index cols);

}  // namespace leaveout::conformal
