#include "check.hpp"
#include "conformal/saved/fields.hpp"
#include "conformal/saved/fits.hpp"
#include "core/parallel.hpp"
#include "serving/mutations.hpp"

namespace {

using namespace leaveout;
using namespace leaveout::conformal;
using saving::Record;

struct Sample {
  core::Random random{3};
  Matrix x = test::random_matrix(random, 40, 3);
  Vector y = test::random_vector(random, 40);
  Matrix x_test = test::random_matrix(random, 3, 3);
};

// Linear, through the kernel matrix, and through landmarks.
std::vector<Kernel> kernels_for(const Sample& data) {
  std::vector<Kernel> all(3);
  all[1].type = all[2].type = KernelType::matern;
  all[2].landmarks = Matrix(data.x.view().middle_rows(0, 6));
  return all;
}

Vector flat(const Matrix& matrix) {
  return {matrix.data(), matrix.data() + matrix.rows() * matrix.cols()};
}

Vector answers(const RidgeFit& fit, const Sample& data) {
  return flat(predict_interval(fit, data.x_test, {}, core::serial()));
}

Vector answers(const NoiseScale& noise, const Sample& data) {
  return predict(noise, data.x_test, core::serial());
}

template <StableModel Fit>
Vector answers(const Fit& fit, const Sample& data) {
  return flat(stable_intervals(fit, data.x, data.y, data.x_test, {}, {}, core::serial()));
}

template <class Fit>
void check_restores(const Fit& fit, const Sample& data) {
  const auto use = [&](const Record& record) {
    return answers(restore<Fit>(record, core::serial()), data);
  };
  CHECK(use(saved_form(fit)) == answers(fit, data));
  CHECK(use(saving::to_record(fit)) == answers(fit, data));
  const Index refusals = test::count_refusals(saved_form(fit), 200, 0, use);
  CHECK(refusals > 20 && refusals < 200);
}

TEST(a_saved_ridge_fit_gives_the_same_answers_or_an_error) {
  const Sample data;
  Vector scales = data.y;
  for (double& scale : scales) scale = 1 + scale * scale;
  for (const Kernel& kernel : kernels_for(data)) {
    RidgeOptions options;
    options.kernel = kernel;
    const RidgeFit fit = fit_ridge(data.x, data.y, options, scales);
    check_restores(fit, data);
    CHECK((saved_form(fit).find("whitener") == nullptr) == fit.dual);
    check_restores(fit_noise_scale(data.x, data.y, options), data);
  }
  CHECK(answers(restore<NoiseScale>(saved_form(NoiseScale{}), {}), data) == Vector(3, 1.0));
}

TEST(a_saved_huber_fit_gives_the_same_answers_or_an_error) {
  const Sample data;
  for (const Kernel& kernel : kernels_for(data)) {
    for (const bool intercept : {false, true}) {
      HuberOptions options;
      options.fit_intercept = intercept;
      options.kernel = kernel;
      const HuberFit fit = fit_huber(data.x, data.y, options);
      check_restores(fit, data);
      CHECK(saved_form(fit).find("whitener") == nullptr);
    }
  }
}

TEST(a_saved_network_gives_the_same_answers_or_an_error) {
  const Sample data;
  SgdOptions options;
  options.hidden_layers = {3};
  check_restores(fit_sgd(data.x, data.y, options), data);
}

TEST(a_whitener_that_a_record_holds_is_kept) {
  const Sample data;
  RidgeOptions options;
  options.kernel.type = KernelType::rbf;
  RidgeFit fit = fit_ridge(data.x, data.y, options);
  fit.whitener(1, 0) = 7;
  CHECK(restore<RidgeFit>(saving::to_record(fit), {}).whitener(1, 0) == 7);
}

TEST(a_matrix_without_elements_cannot_claim_a_huge_size) {
  const Sample data;
  HuberOptions options;
  options.kernel.type = KernelType::rbf;
  options.kernel.length_scales = {1, 2, 3};
  HuberFit fit = fit_huber(data.x, data.y, options);
  const Vector expected = answers(fit, data);
  fit.options.kernel.landmarks = Matrix(0, Index{1} << 50);
  CHECK(answers(restore<HuberFit>(saved_form(fit), {}), data) == expected);
  fit.rows = Matrix(Index{1} << 50, 0);
  CHECK_REJECTS("rows but no columns", restore<HuberFit>(saved_form(fit), {}));
}

TEST(a_small_record_cannot_ask_for_a_huge_factorisation) {
  constexpr Index kRows = kMostExactKernelRows + 1;
  RidgeFit fit;
  fit.dual = true;
  fit.rows = Matrix(kRows, 1);
  fit.residuals = fit.residual_variances = Vector(kRows);
  fit.coefficients = Vector(kRows + 1);
  fit.column_offsets = {0};
  CHECK_REJECTS("above the limit", restore<RidgeFit>(saved_form(fit), {}));
}

}  // namespace
