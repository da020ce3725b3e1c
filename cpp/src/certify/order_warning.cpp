#include "certify/order_warning.hpp"

#include "leaveout/exchangeability.hpp"

namespace leaveout::certify {

std::vector<std::string> order_warnings(VectorView errors, const Dependence& dependence) {
  // Errors are often rare, so this reads more rows than a fit does. They need no sort.
  constexpr Index kRowsRead = 16'384;
  if (!dependence.independent() || !looks_ordered(errors, 0, kRowsRead)) return {};
  return {
      "the errors drift or depend on their neighbours (p = 0.001), so Independent() looks false "
      "and the bound may not hold. For rows in time order, pass a model such as "
      "ReversibleChain(relaxation_time), see max_relaxation_time, or use error_interval without "
      "dependence. If independent rows were merely sorted, pass check_order=False"};
}

}  // namespace leaveout::certify
