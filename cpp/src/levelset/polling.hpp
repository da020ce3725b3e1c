// A parallel_for whose tasks may be long.
#pragma once

#include <atomic>
#include <string_view>

#include "core/parallel.hpp"

namespace leaveout::levelset {

// Runs body(task, worker, inner), which polls `inner`, an Execution of one thread.
template <class Body>
void parallel_polling(const Execution& execution, Index tasks, const Body& body,
                      std::string_view stage) {
  std::atomic<bool> stopped = false;
  std::atomic<Index> done = 0;
  const auto poll = [&] {
    core::checkpoint(execution, stage, done, tasks);
    return stopped.load();
  };
  const Execution on_caller{1, poll};
  const Execution on_helper{1, [&] { return stopped.load(); }};
  const auto run = [&](Index task, int worker) {
    const Execution& inner = worker == 0 ? on_caller : on_helper;
    try {
      core::checkpoint(inner);
      body(task, worker, inner);
      ++done;
    } catch (...) {
      // Only the first failure is news; it stops the other tasks, which then fail too.
      if (!stopped.exchange(true)) throw;
    }
  };
  core::parallel_for({execution.threads}, tasks, run);
  if (tasks > 0) core::checkpoint(execution, stage, tasks, tasks);
}

}  // namespace leaveout::levelset
