#include "convert.hpp"

namespace leaveout::bindings {

py::array_t<double> to_numpy(Matrix values) {
  std::vector<Index> shape = {values.rows(), values.cols()};
  return adopt<double>(std::move(values), std::move(shape));
}

}  // namespace leaveout::bindings
