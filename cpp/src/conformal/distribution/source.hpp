// What a method supplies to make a Distribution. leaveout/conformal/distribution.hpp defines
// points.
#pragma once

#include <functional>

#include "leaveout/conformal/distribution.hpp"

namespace leaveout::conformal {

// Where a label lies among a row's points. One that ties with it counts only in `at_most`.
struct PointCounts {
  Index below = 0;
  Index at_most = 0;
  Index total = 0;
};

// Its arguments are checked already, and it has at least one row.
class Distribution::Source {
 public:
  using Visit = std::function<void(Index row, std::span<double> points)>;

  virtual ~Source() = default;

  virtual Index rows() const = 0;
  // For Side::lower or Side::upper, laid out as any intervals.
  virtual Matrix bounds(VectorView levels, Side side, const Execution& execution) const = 0;
  virtual std::vector<PointCounts> count(VectorView y, const Execution& execution) const = 0;
  // Calls `visit` from any thread, once for each row that has points. It may change them.
  virtual void for_each_row(const Visit& visit, const Execution& execution) const = 0;

  // These work through all points, unless a source knows a shorter way.
  virtual Vector mean(const LabelRange& range, const Execution& execution) const;
  virtual Vector crps(VectorView y, const LabelRange& range, const Execution& execution) const;
};

}  // namespace leaveout::conformal
