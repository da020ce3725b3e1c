#include "core/table/one_hot.hpp"

#include <algorithm>
#include <vector>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::core {
namespace {

// Writes the output column of each code to every `step`-th element of `found`.
template <class Code>
void find_places(std::span<const Index> places, std::span<const Code> codes, Index step,
                 Index* found) {
  for (const Index code : codes) {  // NOLINT(*-signed-char-misuse): it is a number.
    if (code < -1 || code >= std::ssize(places))
      throw InvalidArgument(join("a column of X has the code ", code, " but no such category"));
    *found = code < 0 ? places.back() : places[code];
    found += step;
  }
}

}  // namespace

void write_ones(std::span<const CodedColumn> columns, View<double> out,
                const Execution& execution) {
  for (const auto& [places, codes] : columns) {
    require_same_rows("a column", std::visit([](auto own) { return std::ssize(own); }, codes), "X",
                      out.rows);
    const auto is_column = [&](Index place) { return place >= 0 && place < out.cols; };
    require(!places.empty() && std::ranges::all_of(places, is_column),
            "a category lies outside the encoded columns");
  }
  // Most of the time goes to the system clearing fresh pages, which threads can share.
  const Index rows_per_task = ceil_div(Index{1} << 20, out.cols + 1);
  parallel_blocks(execution, out.rows, rows_per_task, [&](Index begin, Index end, int) {
    constexpr Index kTogether = 64;
    const Index width = std::ssize(columns);
    std::vector<Index> found(kTogether * width);
    for (Index first = begin; first < end; first += kTogether) {
      const Index count = std::min(kTogether, end - first);
      for (Index k = 0; k < width; ++k) {
        std::visit(
            [&](auto codes) {
              find_places(columns[k].places, codes.subspan(first, count), width, &found[k]);
            },
            columns[k].codes);
      }
      // The memory is written in order, which is much quicker than column by column.
      for (Index i = 0; i < count; ++i) {
        for (const Index place : std::span(found).subspan(i * width, width))
          out(first + i, place) = 1;
      }
    }
  });
}

}  // namespace leaveout::core
