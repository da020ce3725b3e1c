#include "convert.hpp"

#include <array>

namespace leaveout::bindings {

py::array_t<double> to_numpy(Matrix values) {
  std::vector<Index> shape = {values.rows(), values.cols()};
  return adopt<double>(std::move(values), std::move(shape));
}

py::object to_python(const Guarantee& guarantee) {
  constexpr std::array kKinds = {"finite_sample", "asymptotic", "heuristic"};
  return py::module_::import("leaveout._guarantee")
      .attr("Guarantee")(kKinds[static_cast<int>(guarantee.kind)], guarantee.statement,
                         py::tuple(py::cast(guarantee.assumptions)));
}

}  // namespace leaveout::bindings
