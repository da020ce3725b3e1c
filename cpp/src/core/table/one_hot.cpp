#include "core/table/one_hot.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::core {

void write_ones(std::span<const CodedColumn> columns, View<double> out,
                const Execution& execution) {
  for (const auto& [places, codes] : columns) {
    require_same_rows("a column", std::ssize(codes), "X", out.rows);
    const auto is_column = [&](Index place) { return place >= 0 && place < out.cols; };
    require(!places.empty() && std::ranges::all_of(places, is_column),
            "a category lies outside the encoded columns");
  }
  // Most of the time goes to the system clearing fresh pages, which threads can share.
  const Index rows_per_task = ceil_div(Index{1} << 20, out.cols + 1);
  parallel_blocks(execution, out.rows, rows_per_task, [&](Index begin, Index end, int) {
    for (Index i = begin; i < end; ++i) {
      for (const auto& [places, codes] : columns) {
        require(codes[i] >= -1 && codes[i] < std::ssize(places), "a column of X has the code ",
                codes[i], " but no such category");
        out(i, codes[i] < 0 ? places.back() : places[codes[i]]) = 1;
      }
    }
  });
}

}  // namespace leaveout::core
