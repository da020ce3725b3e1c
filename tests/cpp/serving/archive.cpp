#include "leaveout/conformal/archive.hpp"

#include <cmath>
#include <thread>

#include "check.hpp"
#include "conformal/serving/contents.hpp"
#include "serving/mutations.hpp"

namespace {

using namespace leaveout;
using namespace leaveout::conformal;
using saving::Record;

Vector flat(const Matrix& matrix) {
  return {matrix.data(), matrix.data() + matrix.rows() * matrix.cols()};
}

// An adaptive fit on a number and a category, in the strata 0 and 5.
struct Fitted {
  Fitted() {
    core::Random random(1);
    Vector y;
    for (Index i = 0; i < 70; ++i) {
      const double size = random.normal();
      rows.push_back({i % 9 == 0 ? Cell() : size, i % 3 == 0 ? "a" : "b"});
      strata.push_back(5 * (i % 2));
      y.push_back(size + i % 3 + std::exp(size) * random.normal());
    }
    names.columns = find_categories({{"size"}, {"kind", ColumnKind::categorical}}, rows);
    RegressorOptions options;
    options.adaptive = true;
    options.tuning.variables = encoded_variables(names.columns);
    regressor = fit_regressor(encode_rows(names.columns, rows), y, options, strata);
  }

  Record record() const { return serving::make_regressor(regressor, names); }

  std::vector<Row> rows;
  std::vector<Index> strata;
  RegressorNames names;
  Regressor regressor;
};

// Sets the entry at the end of a path of names, and adds it if it is new.
Record with_entry(Record record, const std::vector<std::string>& path, Record value) {
  Record* node = &record;
  for (const std::string& name : path) {
    if (node->find(name) == nullptr)
      std::get<Record::Map>(node->value).emplace_back(name, Record{});
    node = const_cast<Record*>(node->find(name));
  }
  *node = std::move(value);
  return record;
}

TEST(rows_are_encoded_with_a_column_for_each_category_and_one_for_the_rest) {
  const std::vector<Row> seen = {{true, "b"}, {2, kMissing}, {0.5, 3.0}, {0.5, "b"}};
  const auto columns = find_categories({{"x"}, {"c", ColumnKind::categorical}}, seen);
  CHECK(columns[1].categories == std::vector<std::optional<std::string>>{"3", "b", std::nullopt});
  CHECK(encoded_variables(columns) == std::vector<Index>{0, 1, 1, 1, 1});
  const std::vector<Row> rows = {{true, 3}, {2, std::nan("")}, {0.5, "z"}};
  CHECK(flat(encode_rows(columns, rows)) == Vector{1, 1, 0, 0, 0, 2, 0, 0, 1, 0, 0.5, 0, 0, 0, 1});

  std::vector<Row> many;
  for (Index k = 0; k <= kMostCategories; ++k) many.push_back({0, k});
  CHECK_REJECTS("501 categories", find_categories(columns, many));
  CHECK_REJECTS("mix text and numbers", find_labels(std::vector<Cell>{1, "1"}));
  CHECK(find_labels(std::vector<Cell>{2, 0.5, 2.0, -1}) == std::vector<Cell>{-1, 0.5, 2});
}

TEST(threads_share_a_loaded_regressor_that_answers_as_the_fit_does) {
  const Fitted fit;
  const Matrix x = encode_rows(fit.names.columns, fit.rows);
  const Vector expected = flat(predict_interval(fit.regressor, x, 0.9, fit.strata));
  const LoadedRegressor model = serving::open_regressor(fit.record(), {});
  CHECK(model.strata() == std::vector<Cell>{0, 5});
  IntervalQuery options;
  options.strata.assign(fit.strata.begin(), fit.strata.end());
  std::vector<Vector> answers(4);
  std::vector<std::thread> threads;
  threads.reserve(answers.size());
  for (Vector& answer : answers) {
    threads.emplace_back([&] { answer = flat(model.predict_interval(fit.rows, options)); });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(answers == std::vector<Vector>(4, expected));
}

TEST(names_that_do_not_suit_the_fit_are_not_saved) {
  Fitted fit;
  fit.names.strata = {"day", "night"};
  CHECK_REJECTS("has the stratum 5", fit.record());
  fit.names.strata = {"day", "day"};
  CHECK_REJECTS("a name twice", fit.record());
  fit.names.columns.pop_back();
  CHECK_REJECTS("fitted on 4", fit.record());
  CHECK_REJECTS("not fitted", serving::make_regressor({}, {}));
}

TEST(a_record_of_a_later_release_asks_for_an_upgrade) {
  const Record record = Fitted().record();
  const auto open_with = [&](const std::vector<std::string>& path, Record value) {
    return serving::open_regressor(with_entry(record, path, std::move(value)), {});
  };
  const Record two{std::int64_t{2}};
  CHECK_REJECTS("upgrade leaveout", open_with({"version"}, two));
  CHECK_REJECTS("upgrade leaveout", open_with({"parameters", "new_option"}, two));
  CHECK_REJECTS("upgrade leaveout", open_with({"state", "_method_", "kind"}, {std::string("New")}));
  CHECK_REJECTS("version 2 of FittedRidge",
                open_with({"state", "_method_", "state", "fit", "state", "learner", "state",
                           "model", "state", "_fit_", "version"},
                          two));
}

TEST(a_damaged_regressor_gets_an_error_or_an_answer) {
  const Index refusals = test::count_refusals(Fitted().record(), 600, 0, test::open_and_predict);
  CHECK(refusals > 100 && refusals < 600);
}

}  // namespace
