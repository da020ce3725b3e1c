// Limited-memory BFGS with a backtracking line search, for the few parameters of a kernel.
#pragma once

#include <functional>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// Returns the value at a point and writes its gradient; infinity marks a point to avoid.
using Objective = std::function<double(const Vector& point, Vector& gradient)>;

// Stops after `iterations`, or after two steps in a row that gain less than `tolerance`.
Vector minimize(const Objective& objective, Vector start, int iterations, double tolerance);

}  // namespace leaveout::conformal
