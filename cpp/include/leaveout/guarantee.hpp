// What a result is worth.
#pragma once

#include <string>
#include <vector>

namespace leaveout {

// From strongest to weakest. A result takes the kind of its weakest link.
enum class GuaranteeKind { finite_sample, asymptotic, heuristic };

struct Guarantee {
  GuaranteeKind kind = GuaranteeKind::heuristic;
  std::string statement;
  std::vector<std::string> assumptions;
};

}  // namespace leaveout
