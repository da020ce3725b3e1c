// The C++ side of the Python tests beside it. Usage: serving_driver REQUEST ANSWER
//
// Both files are archives. The request names a task and its arguments. The answer holds the
// results, or else the message of an InvalidArgument.
#include <cstdio>

#include "leaveout/conformal/archive.hpp"
#include "leaveout/conformal/classifier_archive.hpp"
#include "leaveout/conformal/online.hpp"
#include "saving/archive.hpp"
#include "saving/fields.hpp"
#include "serving/mutations.hpp"

namespace {

using namespace leaveout;
using saving::Record;
using saving::to_record;

Cell read_cell(const Record& record) {
  const auto convert = []<class T>(const T& value) -> Cell {
    if constexpr (std::is_constructible_v<Cell, T>) return value;
    throw std::logic_error("the request holds something that is no cell");
  };
  return std::visit(convert, record.value);
}

std::vector<Cell> read_cells(const Record& record) {
  std::vector<Cell> cells;
  for (const Record& item : record.list()) cells.push_back(read_cell(item));
  return cells;
}

std::vector<Row> read_rows(const Record& record) {
  std::vector<Row> rows;
  for (const Record& item : record.list()) rows.push_back(read_cells(item));
  return rows;
}

Record write_cells(const std::vector<Cell>& cells) {
  Record::List items;
  for (const Cell& cell : cells) {
    items.push_back(std::visit([](const auto& value) { return Record{value}; }, cell));
  }
  return {std::move(items)};
}

// "columns" says by name whether each is categorical.
std::vector<Column> read_columns(const Record& request, const std::vector<Row>& rows) {
  std::vector<Column> columns;
  for (const auto& [name, categorical] : request.at("columns").map()) {
    columns.push_back({name, categorical.flag() ? ColumnKind::categorical : ColumnKind::numeric});
  }
  return find_categories(columns, rows);
}

Vector read_weights(const Record& request) {
  const Record* weights = request.find("shift_weights");
  return weights != nullptr ? saving::read<Vector>(*weights) : Vector();
}

Record::Map describe(const auto& model) {
  Record::Map columns;
  for (const Column& column : model.columns()) {
    const bool numeric = column.kind == ColumnKind::numeric;
    columns.emplace_back(column.name, numeric ? Record{} : to_record(column.categories));
  }
  Record::Map answer;
  answer.emplace_back("columns", Record{std::move(columns)});
  answer.emplace_back("strata", write_cells(model.strata()));
  answer.emplace_back("guarantee", to_record(model.guarantee()));
  return answer;
}

// "rows" is a matrix, or lists of cells.
Record::Map serve(const Record& request) {
  const auto model = conformal::load_regressor(request.at("path").text());
  conformal::IntervalQuery options;
  options.confidence_levels = saving::read<Vector>(request.at("levels"));
  options.strata = read_cells(request.at("strata"));
  options.shift_weights = read_weights(request);
  if (const Record* side = request.find("side")) {
    options.side = side->text() == "lower" ? conformal::Side::lower : conformal::Side::upper;
  }
  Record::Map answer = describe(model);
  answer.emplace_back("method", to_record(model.method()));
  const auto ask = [&](const auto& rows) {
    answer.emplace_back("predictions", to_record(model.predict(rows)));
    answer.emplace_back("intervals", to_record(model.predict_interval(rows, options)));
    if (request.find("y") == nullptr) return;
    // The distribution outlives the model that it came from.
    const auto distribution = conformal::load_regressor(request.at("path").text())
                                  .predict_distribution(rows, options.strata);
    answer.emplace_back("quantiles", to_record(distribution.quantiles(options.confidence_levels)));
    answer.emplace_back("crps",
                        to_record(distribution.crps(saving::read<Vector>(request.at("y")))));
  };
  const Record& rows = request.at("rows");
  if (std::holds_alternative<saving::Array>(rows.value)) {
    ask(saving::read<Matrix>(rows));
  } else {
    ask(read_rows(rows));
  }
  return answer;
}

// The answer comes from the fit, not its file.
Record::Map fit_and_save(const Record& request) {
  conformal::RegressorNames names;
  const std::vector<Row> rows = read_rows(request.at("training_rows"));
  const std::vector<Cell> strata = read_cells(request.at("training_strata"));
  names.columns = read_columns(request, rows);
  names.strata = find_labels(strata);

  conformal::RegressorOptions options;
  options.tuning.variables = encoded_variables(names.columns);
  options.adaptive = request.at("adaptive").flag();
  options.seed = request.at("seed").unsigned_integer();
  if (request.find("local") != nullptr) options.method = conformal::RegressorMethod::local;
  const auto model = conformal::fit_regressor(encode_rows(names.columns, rows),
                                              saving::read<Vector>(request.at("y")), options,
                                              encode_labels(names.strata, strata));
  const bool named = request.at("named").flag();
  save_regressor(model, request.at("path").text(), named ? names : conformal::RegressorNames{});

  const Matrix x = encode_rows(names.columns, read_rows(request.at("rows")));
  const auto codes = encode_labels(names.strata, read_cells(request.at("strata")));
  Record::Map answer;
  answer.emplace_back("intervals", to_record(predict_interval(model, x, 0.9, codes)));
  return answer;
}

Record::Map classify(const Record& request) {
  const auto model = conformal::load_classifier(request.at("path").text());
  const std::vector<Row> rows = read_rows(request.at("rows"));
  conformal::SetQuery query{saving::read<Vector>(request.at("levels"))};
  query.strata = read_cells(request.at("strata"));
  query.shift_weights = read_weights(request);
  const auto sets = model.predict_set(rows, query);
  Record::Map answer = describe(model);
  answer.emplace_back("classes", write_cells(model.classes()));
  answer.emplace_back("probabilities", to_record(model.predict_proba(rows)));
  answer.emplace_back("p_values", to_record(model.p_values(rows, query)));
  const Index size = sets.rows() * sets.classes() * sets.levels();
  answer.emplace_back("sets", to_record(Vector(sets.data(), sets.data() + size)));
  return answer;
}

Record::Map fit_classes(const Record& request) {
  const std::vector<Row> rows = read_rows(request.at("training_rows"));
  const std::vector<Cell> labels = read_cells(request.at("y"));
  const std::vector<Cell> strata = read_cells(request.at("training_strata"));
  const conformal::ClassifierNames names{read_columns(request, rows), find_labels(labels),
                                         find_labels(strata)};
  conformal::ClassifierOptions options{.class_conditional = request.at("class_conditional").flag(),
                                       .variables = encoded_variables(names.columns)};
  if (request.at("local").flag()) options.method = conformal::ClassifierMethod::local;
  const auto model = conformal::fit_classifier(encode_rows(names.columns, rows),
                                               encode_labels(names.classes, labels), options,
                                               encode_labels(names.strata, strata));
  save_classifier(model, request.at("path").text(), names);
  return {};
}

// Settles the pending forecasts, and saves the state over its file.
Record::Map resume(const Record& request) {
  auto live = conformal::load_online(request.at("path").text());
  live.update(saving::read<Vector>(request.at("y")));
  save_online(live, request.at("path").text());
  return {};
}

Record::Map damage(const Record& request) {
  const Record record = saving::read_archive(request.at("path").text());
  const Index count = request.at("count").integer();
  Record::Map answer;
  answer.emplace_back("refusals",
                      to_record(test::count_refusals(record, count, 0, test::open_and_predict)));
  return answer;
}

Record::Map run(const Record& request) try {
  const std::string& task = request.at("task").text();
  if (task == "classify") return classify(request);
  if (task == "resume") return resume(request);
  if (task == "fit_classes") return fit_classes(request);
  return (task == "serve" ? serve : task == "damage" ? damage : fit_and_save)(request);
} catch (const InvalidArgument& error) {
  Record::Map answer;
  answer.emplace_back("error", to_record(std::string(error.what())));
  return answer;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  saving::write_archive({run(saving::read_archive(argv[1]))}, argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
