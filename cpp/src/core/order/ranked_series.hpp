// Scores as two series of ranks, and the statistics of leaveout/exchangeability.hpp on them.
#pragma once

#include <array>
#include <vector>

#include "core/random.hpp"
#include "leaveout/exchangeability.hpp"

namespace leaveout::core {

double largest(const OrderStatistics& statistics);

class RankedSeries {
 public:
  // The level and the spread of one row. A rank is held as the number of rows below less the number
  // above, which is twice the centred mid-rank. Running sums of whole numbers do not round.
  using Row = std::array<double, 2>;

  // No score may be NaN.
  explicit RankedSeries(VectorView scores);

  OrderStatistics statistics() const { return statistics_of(rows_); }
  // The largest statistic of a random order, which is built in `scratch`.
  double shuffled_statistic(Random random, std::vector<Row>& scratch) const;
  // Mid-ranks between 0 and 1.
  Vector shares() const;

 private:
  OrderStatistics statistics_of(const std::vector<Row>& rows) const;

  std::vector<Row> rows_;
  // Each series' mean square. It is 0 if all of its ranks tie.
  Row variance_{};
};

}  // namespace leaveout::core
