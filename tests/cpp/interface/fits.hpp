// One small fit of each default model, which the tests of this folder share.
#pragma once

#include <filesystem>
#include <random>

#include "check.hpp"
#include "leaveout/conformal/archive.hpp"
#include "leaveout/conformal/classifier_archive.hpp"

namespace leaveout::conformal {

inline LoadedRegressor reloaded(const Regressor& regressor) {
  const auto path =
      std::filesystem::temp_directory_path() / core::join("leaveout-", std::random_device()());
  save_regressor(regressor, path);
  LoadedRegressor loaded = load_regressor(path);
  std::filesystem::remove(path);
  return loaded;
}

struct SmallData {
  static constexpr Index kRows = 30;
  Matrix x{kRows, 2};
  Vector y;
  std::vector<Index> labels;
  Matrix shares{kRows, 2, 0.5};

  SmallData() {
    for (Index i = 0; i < kRows; ++i) {
      x(i, 0) = static_cast<double>(i);
      x(i, 1) = static_cast<double>(i * 7 % 11);
      y.push_back(static_cast<double>(1 + i + i * 7 % 5));
      labels.push_back(i * 7 % 11 < 5 ? 0 : 1);
    }
  }
};

struct Fits {
  SmallData data;
  Regressor exact = fit_regressor(data.x, data.y);
  Regressor local = fit_regressor(data.x, data.y, {.method = RegressorMethod::local});
  LoadedRegressor loaded_exact = reloaded(exact);
  // The empty braces must pick one overload.
  Classifier classifier = fit_classifier(data.x, data.labels, {}, {}, {.threads = 1});
};

inline const Fits& small_fits() {
  static const Fits fits;
  return fits;
}

}  // namespace leaveout::conformal
