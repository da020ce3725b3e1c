// Sums z·zᵀ over rows that the caller writes on demand, a block at a time.
//
// Each task sums a fixed range of rows into a matrix of its own, and those matrices are added in
// the order of the tasks, so the result does not depend on the threads. To limit their memory,
// tasks run in batches called waves.
#include <algorithm>
#include <vector>

#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::core {

Matrix gram(Index rows, Index cols, const std::function<void(Index, View<double>)>& fill,
            const Execution& execution, const std::function<MatrixView(Index, Index)>& source) {
  const auto fill_all = [&](Index first, View<double> block) {
    fill(first, block);
    return block.rows;
  };
  return gram_of_some(rows, cols, fill_all, execution, source);
}

Matrix gram_of_some(Index rows, Index cols, const std::function<Index(Index, View<double>)>& fill,
                    const Execution& execution,
                    const std::function<MatrixView(Index, Index)>& source) {
  constexpr Index kBlockRows = 128;
  const kernels::Tiles& tiles = kernels::tiles();
  const Index width = round_up(cols, tiles.padding);
  // A task has enough rows that adding its matrix to the total costs little beside forming it.
  const Index task_rows = width <= 128 ? 4096 : width <= 1024 ? 512 : 128;
  const Index tasks = ceil_div(rows, task_rows);
  const Index wave = std::min<Index>(tasks, worker_count(execution) * (width <= 128 ? 32 : 2));

  Matrix total(cols, cols);
  std::vector<Matrix> sums(wave);
  for (Index first_task = 0; first_task < tasks; first_task += wave) {
    const Index count = std::min(wave, tasks - first_task);
    parallel_apart(execution, count, [&](Index task, int) {
      Matrix& sum = sums[task] = Matrix(width, width);
      const Index begin = (first_task + task) * task_rows;
      const Index end = std::min(rows, begin + task_rows);
      Matrix block(std::min(kBlockRows, end - begin), width);
      for (Index first = begin; first < end; first += kBlockRows) {
        const Index size = std::min(kBlockRows, end - first);
        const Index kept = fill(first, block.view().block(0, 0, size, cols));
        const Index next = source ? std::min(kBlockRows, end - first - size) : 0;
        tiles.add_gram(block.data(), kept, cols, width, sum.data(),
                       next > 0 ? ahead_of(source(first + size, next)) : kernels::Ahead{});
      }
    });
    for (Index task = 0; task < count; ++task) {
      for (Index i = 0; i < cols; ++i) {
        for (Index j = 0; j <= i; ++j) total(i, j) += sums[task](i, j);
      }
    }
  }
  for (Index i = 0; i < cols; ++i) {
    for (Index j = 0; j < i; ++j) total(j, i) = total(i, j);
  }
  return total;
}

}  // namespace leaveout::core
