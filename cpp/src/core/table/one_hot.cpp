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

void require_places(std::span<const Index> places, Index width) {
  const auto is_column = [&](Index place) { return place >= 0 && place < width; };
  require(std::ranges::all_of(places, is_column), "a column of X lies outside the encoded ones");
}

void require_columns(std::span<const CodedColumn> columns, Index rows, Index width) {
  for (const auto& [places, codes] : columns) {
    require_same_rows("a column", std::visit([](auto own) { return std::ssize(own); }, codes), "X",
                      rows);
    require(!places.empty(), "a column of X has no categories");
    require_places(places, width);
  }
}

// Writes the ones of the rows from `first` on.
void write_rows(std::span<const CodedColumn> columns, Index first, View<double> out) {
  constexpr Index kTogether = 64;
  const Index count = std::ssize(columns);
  std::vector<Index> found(kTogether * count);
  for (Index done = 0; done < out.rows; done += kTogether) {
    const Index rows = std::min(kTogether, out.rows - done);
    for (Index k = 0; k < count; ++k) {
      const auto find = [&](auto codes) {
        find_places(columns[k].places, codes.subspan(first + done, rows), count, &found[k]);
      };
      std::visit(find, columns[k].codes);
    }
    // The memory is written in order, which is much quicker than column by column.
    for (Index i = 0; i < rows; ++i) {
      for (const Index place : std::span(found).subspan(i * count, count)) out(done + i, place) = 1;
    }
  }
}

}  // namespace

void write_ones(std::span<const CodedColumn> columns, View<double> out,
                const Execution& execution) {
  require_columns(columns, out.rows, out.cols);
  // Most of the time goes to the system clearing fresh pages, which threads can share.
  const Index rows_per_task = ceil_div(Index{1} << 20, out.cols + 1);
  parallel_blocks(execution, out.rows, rows_per_task, [&](Index begin, Index end, int) {
    write_rows(columns, begin, out.middle_rows(begin, end - begin));
  });
}

Vector map_blocks(const CodedRows& rows, const std::function<Vector(MatrixView)>& map,
                  const Execution& execution) {
  const MatrixView numbers = rows.numbers;
  require_columns(rows.columns, numbers.rows, rows.width);
  require(std::ssize(rows.number_places) == numbers.cols, "each numeric column needs a place");
  require_places(rows.number_places, rows.width);
  Vector values(numbers.rows);
  const Index block_rows = round_up(ceil_div(1 << 15, rows.width + 1), 128);
  std::vector<Matrix> blocks(worker_count(execution));
  parallel_blocks(execution, numbers.rows, block_rows, [&](Index begin, Index end, int worker) {
    if (blocks[worker].rows() == 0) blocks[worker] = Matrix::uninitialized(block_rows, rows.width);
    const View<double> block = blocks[worker].view().middle_rows(0, end - begin);
    std::fill_n(block.data, block.rows * block.cols, 0.0);
    for (Index i = 0; i < block.rows; ++i) {
      for (Index k = 0; k < numbers.cols; ++k)
        block(i, rows.number_places[k]) = numbers(begin + i, k);
    }
    write_rows(rows.columns, begin, block);
    std::ranges::copy(map(block), values.begin() + begin);
  });
  return values;
}

}  // namespace leaveout::core
