// Intervals from the model that train.py saved. Usage: predict rents.leaveout
#include <cstdio>
#include <exception>
#include <vector>

#include <leaveout/conformal/archive.hpp>

int main(int argc, char** argv) try {
  using namespace leaveout;
  if (argc != 2) {
    std::fprintf(stderr, "usage: predict MODEL\n");
    return 2;
  }
  const conformal::LoadedRegressor model = conformal::load_regressor(argv[1]);

  for (const Column& column : model.columns()) {
    std::printf("%s:%s", column.name.c_str(),
                column.kind == ColumnKind::numeric ? " a number" : "");
    for (const auto& category : column.categories) {
      std::printf(" %s", category.value_or("(missing)").c_str());
    }
    std::printf("\n");
  }
  std::printf("%s: %s\n", model.method().c_str(), model.guarantee().statement.c_str());

  // The model has never seen the last district.
  const std::vector<Row> flats = {
      {62.5, "harbour", 3}, {kMissing, "centre", 1}, {110, kMissing, 0}, {48, "airport", 5}};
  const Vector predictions = model.predict(flats);
  const Matrix intervals = model.predict_interval(flats, {.confidence_levels = {0.9}});
  for (Index i = 0; i < intervals.rows(); ++i) {
    std::printf("rent %.2f, from %.2f to %.2f\n", predictions[i], intervals(i, 0), intervals(i, 1));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
