// The engine's only source of threads. They are started per call, so fork() is safe.
#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "leaveout/execution.hpp"

namespace leaveout::core {

// For work nested inside a task: one thread and no callbacks.
const Execution& serial();

// The same callbacks, but one thread if so few operations take less time than starting another.
Execution sized_for(const Execution& execution, double operations);

// The number of workers, and so of scratch buffers, that a loop may use.
int worker_count(const Execution& execution);

// Throws Cancelled if asked to stop. Call it only on the calling thread, in long serial loops.
void checkpoint(const Execution& execution);
// The same, and reports progress.
void checkpoint(const Execution& execution, std::string_view stage, Index done, Index total);

// Runs body(task, worker) for every task in [0, tasks). Results stay independent of the thread
// count if each task writes its own output and is seeded by its number. Cancellation is polled
// between tasks, so keep each well under a second. If tasks throw, the exception of the lowest one
// reaches the caller. A non-empty `stage` is reported as progress.
void parallel_for(const Execution& execution, Index tasks,
                  const std::function<void(Index task, int worker)>& body,
                  std::string_view stage = {});

// The same over consecutive ranges of [0, size), each of at most `block` items.
void parallel_blocks(const Execution& execution, Index size, Index block,
                     const std::function<void(Index begin, Index end, int worker)>& body,
                     std::string_view stage = {});

// Like parallel_for, for tasks that write consecutive parts of fresh memory. Those that run
// together lie far apart, since two threads that reach a huge page at once both clear it. A task
// may run again after one has thrown.
void parallel_apart(const Execution& execution, Index tasks,
                    const std::function<void(Index task, int worker)>& body);

// Like parallel_for, for tasks that may be long. Each gets `inner`, an Execution of one thread, and
// should pass it to checkpoint now and then. That throws once the loop is cancelled or a task
// fails.
void parallel_polling(
    const Execution& execution, Index tasks,
    const std::function<void(Index task, int worker, const Execution& inner)>& body,
    std::string_view stage);

// Calls halve(node, part) on `items` and then on each half, until the parts have about `most` items
// or fewer, and finish(node, part) on those. The whole is node 1, and node k has the halves 2k and
// 2k + 1, of which the second takes an odd item.
template <class Item>
void parallel_halves(const Execution& execution, std::span<Item> items, Index most,
                     const auto& halve, const auto& finish) {
  std::vector<std::span<Item>> parts = {items};
  while (std::ssize(parts[0]) > most) {
    std::vector<std::span<Item>> halves(2 * parts.size());
    parallel_for(execution, std::ssize(parts), [&](Index k, int) {
      halve(std::ssize(parts) + k, parts[k]);
      halves[2 * k] = parts[k].first(parts[k].size() / 2);
      halves[2 * k + 1] = parts[k].subspan(parts[k].size() / 2);
    });
    parts = std::move(halves);
  }
  parallel_for(execution, std::ssize(parts),
               [&](Index k, int) { finish(std::ssize(parts) + k, parts[k]); });
}

constexpr Index ceil_div(Index size, Index block) { return (size + block - 1) / block; }
constexpr Index round_up(Index size, Index block) { return ceil_div(size, block) * block; }

}  // namespace leaveout::core
