// What the records of ConformalRegressor and ConformalClassifier share.
#pragma once

#include <filesystem>

#include "conformal/serving/objects.hpp"
#include "saving/archive.hpp"

namespace leaveout::conformal::serving {

// Throws the error that is being handled again, with the file's name in it.
[[noreturn]] void rethrow_with_name(const std::filesystem::path& path);

// What `open` makes of the file's record.
template <class Open>
auto open_file(const std::filesystem::path& path, const Open& open) {
  const Record record = saving::read_archive(path);
  try {
    return open(record);
  } catch (...) {
    rethrow_with_name(path);
  }
}

// The attributes of a fitted estimator of this kind, which `loader` opens. None of the `parameters`
// changes an answer once the model is fitted. One from a later release might, so it is refused.
const Record& fitted_state(const Record& record, std::string_view kind, std::string_view loader,
                           std::span<const char* const> parameters);

// Empty if the fit had none.
std::vector<Cell> read_strata(const Record& state);

// A model that was fitted or tuned elsewhere may know the columns by other names, or by none.
void rename_columns(std::vector<Column>& columns, const Record& state);

// Refuses `Inputs` that only Python can run, and returns their state.
const Record& native_inputs(const Record& object);

// A name that is not found is numbered −1, which is kUnscored.
std::vector<Index> number_strata(const std::vector<Cell>& known, const std::vector<Cell>& strata,
                                 Index n_rows);

// The columns that a fit was given, and the names that scikit-learn shows for them.
struct Columns {
  std::vector<Column> all;
  bool named;

  void add_to(Record::Map& state) const;
};
Columns checked_columns(const std::vector<Column>& given, Index n_encoded);

Record make_inputs(Record noise);
Record make_partition(Strata training_strata, Record scored_strata);

}  // namespace leaveout::conformal::serving
