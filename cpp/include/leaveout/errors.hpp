// What the engine throws. It never aborts on its input.
#pragma once

#include <stdexcept>

namespace leaveout {

// Bad input. The message names the argument, its value and the remedy.
struct InvalidArgument : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// A request past a stated size limit, refused before anything large is allocated.
struct SizeLimitExceeded : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

// Execution::should_stop returned true.
struct Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("the call was cancelled") {}
};

}  // namespace leaveout
