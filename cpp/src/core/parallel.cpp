// Workers take the next task from a shared counter until none is left. The calling thread is worker
// 0, and it alone runs the caller's callbacks for progress and cancellation. A failure stops new
// tasks from starting, and is thrown again on the calling thread once all workers have finished.
#include "core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "core/checks.hpp"
#include "core/machine.hpp"

namespace leaveout::core {

const Execution& serial() {
  static const Execution execution{.threads = 1};
  return execution;
}

Execution sized_for(const Execution& execution, double operations) {
  constexpr double kLeastForThreads = 1e7;
  Execution sized = execution;
  if (operations < kLeastForThreads) sized.threads = 1;
  return sized;
}

int worker_count(const Execution& execution) {
  constexpr int kMostThreads = 256;
  require(execution.threads >= 0, "threads=", execution.threads,
          " must be positive, or 0 for all cores");
  return std::min(execution.threads == 0 ? usable_cores() : execution.threads, kMostThreads);
}

void checkpoint(const Execution& execution) {
  if (execution.should_stop && execution.should_stop()) throw Cancelled();
}

void checkpoint(const Execution& execution, std::string_view stage, Index done, Index total) {
  checkpoint(execution);
  if (execution.progress && !stage.empty()) execution.progress(stage, done, total);
}

void parallel_for(const Execution& execution, Index tasks,
                  const std::function<void(Index, int)>& body, std::string_view stage) {
  std::atomic<Index> next = 0;
  std::atomic<Index> done = 0;
  std::mutex failure_lock;
  std::exception_ptr failure;
  Index failed_task = tasks;

  const auto work = [&](int worker) {
    for (Index task = next++; task < tasks; task = next++) {
      try {
        if (worker == 0) checkpoint(execution, stage, done, tasks);
        body(task, worker);
        ++done;
      } catch (...) {
        next = tasks;
        const std::scoped_lock lock(failure_lock);
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  };

  const Index workers = tasks > 1 ? std::min<Index>(worker_count(execution), tasks) : 1;
  std::vector<std::thread> helpers;
  helpers.reserve(workers - 1);
  for (int worker = 1; worker < workers; ++worker) {
    try {
      helpers.emplace_back(work, worker);
    } catch (const std::exception&) {
      break;  // The system has no more threads, or no memory for one. Those running take all tasks.
    }
  }
  work(0);
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
  if (tasks > 0) checkpoint(execution, stage, tasks, tasks);
}

void parallel_blocks(const Execution& execution, Index size, Index block,
                     const std::function<void(Index, Index, int)>& body, std::string_view stage) {
  const auto run_block = [&](Index task, int worker) {
    body(task * block, std::min(size, (task + 1) * block), worker);
  };
  parallel_for(execution, ceil_div(size, block), run_block, stage);
}

void parallel_apart(const Execution& execution, Index tasks,
                    const std::function<void(Index, int)>& body) {
  const Index parts = tasks > 2 ? std::min<Index>(worker_count(execution), tasks) : 1;
  if (parts == 1) return parallel_for(execution, tasks, body);
  const Index part_size = ceil_div(tasks, parts);
  try {
    parallel_for(execution, parts * part_size, [&](Index turn, int worker) {
      const Index task = turn % parts * part_size + turn / parts;
      if (task < tasks) body(task, worker);
    });
  } catch (const InvalidArgument&) {
    parallel_for(execution, tasks, body);  // This finds the lowest task that throws.
    throw;
  }
}

void parallel_polling(
    const Execution& execution, Index tasks,
    const std::function<void(Index task, int worker, const Execution& inner)>& body,
    std::string_view stage) {
  std::atomic<bool> stopped = false;
  std::atomic<Index> done = 0;
  const auto poll = [&] {
    checkpoint(execution, stage, done, tasks);
    return stopped.load();
  };
  const Execution on_caller{1, poll};
  const Execution on_others{1, [&] { return stopped.load(); }};
  const auto run = [&](Index task, int worker) {
    const Execution& inner = worker == 0 ? on_caller : on_others;
    try {
      checkpoint(inner);
      body(task, worker, inner);
      ++done;
    } catch (...) {
      // Only the first failure is passed on. It stops the other tasks, which then throw as well.
      if (!stopped.exchange(true)) throw;
    }
  };
  parallel_for({execution.threads}, tasks, run);
  if (tasks > 0) checkpoint(execution, stage, tasks, tasks);
}

}  // namespace leaveout::core
