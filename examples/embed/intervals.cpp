// Prediction intervals from the default model, without Python.
#include <cmath>
#include <cstdio>
#include <exception>
#include <random>

#include <leaveout/conformal/metrics.hpp>
#include <leaveout/conformal/regressor.hpp>

int main() try {
  using namespace leaveout;
  constexpr Index kTraining = 500;
  constexpr Index kTest = 2000;

  std::mt19937 generator(1);
  std::normal_distribution<double> normal;
  Matrix x(kTraining + kTest, 2);
  Vector y(x.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    x(i, 0) = normal(generator);
    x(i, 1) = normal(generator);
    y[i] = std::sin(2 * x(i, 0)) + x(i, 1) + 0.3 * normal(generator);
  }

  const conformal::Regressor model =
      conformal::fit_regressor(x.view().middle_rows(0, kTraining), VectorView(y).first(kTraining));
  const Matrix intervals = predict_interval(model, x.view().middle_rows(kTraining, kTest), 0.9);

  std::printf("coverage %.3f\nwidth %.3f\n%s\n",
              conformal::coverage(VectorView(y).last(kTest), intervals),
              conformal::mean_width(intervals), model.guarantee.statement.c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
