#include "conformal/serving/split.hpp"

#include <algorithm>

#include "conformal/saved/scores.hpp"
#include "core/checks.hpp"
#include "core/table/cells.hpp"

namespace leaveout::conformal::serving {

Split::Split(const Record& state, Index n_strata, const Execution& execution)
    : OneFit(state, n_strata, execution),
      calibration_(read_held<SplitCalibration>(state.at("scores"), "SplitCalibration", execution)) {
  const Record& score = state.at("score");
  const std::string& kind = kind_of(score);
  core::require<Refusal>(kind == "Absolute" || kind == "Relative", "holds the score ",
                         name_of(score),
                         ", which this release does not run in C++; upgrade leaveout");
  // These scores have no attributes, but they do have a version.
  state_of(score, kind);
  const Record& noise = state.at("error_noise");
  if (noise.is_nothing()) return;
  const Record& parts = state_of(noise, "ErrorNoise");
  error_scale_ = read_held<ErrorScale>(parts.at("fit"), "ErrorScale", execution);
  if (!parts.at("encoder").is_nothing()) error_columns_ = read_encoder(parts.at("encoder"));
}

Answers Split::ask(const Table& table, const Execution& execution) const {
  Answers answers{predict(table, execution), {fit().noise_scales(table, execution), {}}};
  if (error_scale_) {
    const Matrix x = error_columns_.empty() ? Matrix() : encode_table(error_columns_, table);
    answers.scales = error_scale_->predict({answers.predictions}, x);
  }
  return answers;
}

Matrix Split::intervals(const Query& query, const Execution& execution) const {
  return calibration_.predict_interval(ask(query.table, execution).outputs(), query.for_split());
}

Distribution Split::distribution(const Query& query, const Execution& execution) const {
  return calibration_.predict_distribution(ask(query.table, execution).outputs(), query.strata);
}

std::vector<Split> read_splits(const Record& list, Index most, Index n_strata,
                               const Execution& execution) {
  const Record::List& objects = list.list();
  core::require_count("n_splits", std::ssize(objects), 1, most);
  std::vector<Split> splits;
  for (const Record& object : objects) {
    const Fit& fit = splits.emplace_back(state_of(object, "Split"), n_strata, execution).fit();
    core::require(fit.columns().size() == splits.front().fit().columns().size(),
                  "the splits disagree in their columns");
    // Splits are about equally large, so the first tells early if all will fit.
    core::require_memory(fit.rebuilt_bytes() * std::ssize(objects), "loading these splits",
                         "fit again with fewer of them");
  }
  return splits;
}

std::vector<Column> columns_of(std::span<const Split> splits) {
  std::vector<Column> all = splits.front().columns();
  for (Index k = 0; k < std::ssize(all); ++k) {
    std::vector<core::Category> known;
    for (const Split& split : splits) {
      std::ranges::copy(split.fit().columns()[k].categories, std::back_inserter(known));
    }
    all[k].categories = core::ordered_categories(std::move(known));
  }
  return all;
}

std::unique_ptr<Method> read_split(const Record& state, Index n_strata,
                                   const Execution& execution) {
  return std::make_unique<Split>(state, n_strata, execution);
}

}  // namespace leaveout::conformal::serving
