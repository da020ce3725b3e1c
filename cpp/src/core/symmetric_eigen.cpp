#include <Eigen/Eigenvalues>

#include "core/checks.hpp"
#include "core/linalg.hpp"

namespace leaveout::core {

SymmetricEigen symmetric_eigen(MatrixView a, bool with_vectors) {
  const Index size = a.rows;
  if (size == 0) return {};
  Eigen::MatrixXd copy = Eigen::MatrixXd::Zero(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) copy(i, j) = a(i, j);
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      copy, with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  require(solver.info() == Eigen::Success,
          "an eigenvalue problem did not converge; rescale values that are extremely large");
  SymmetricEigen result;
  result.values.assign(solver.eigenvalues().data(), solver.eigenvalues().data() + size);
  if (with_vectors) result.vectors = Matrix(MatrixView(solver.eigenvectors().data(), size, size));
  return result;
}

}  // namespace leaveout::core
