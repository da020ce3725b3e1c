// A fitted way of making intervals. Each class follows its namesake in
// python/leaveout/conformal/_methods, and calls the same functions of the engine.
#pragma once

#include <memory>

#include "conformal/serving/fit.hpp"

namespace leaveout::conformal::serving {

class Method {
 public:
  virtual ~Method() = default;

  // With every category that its models know.
  virtual std::vector<Column> columns() const = 0;
  // Both need at least one row.
  virtual Vector predict(const Table& table, const Execution& execution) const = 0;
  virtual Matrix intervals(const Query& query, const Execution& execution) const = 0;
  // It may read this object. The query has no levels.
  virtual Distribution distribution(const Query& /*query*/, const Execution& /*execution*/) const {
    throw InvalidArgument(
        "this model's method gives no distribution; fit it with method=\"split\", or fit ridge");
  }
};

// A method that rests on one fit.
class OneFit : public Method {
 public:
  OneFit(const Record& state, Index n_strata, const Execution& execution)
      : fit_(state.at("fit"), n_strata, execution) {}

  const Fit& fit() const { return fit_; }
  std::vector<Column> columns() const override { return fit_.columns(); }
  Vector predict(const Table& table, const Execution& execution) const override {
    return fit_.predict(fit_.encode(table), execution);
  }

 private:
  Fit fit_;
};

// Makes a method from the state of its object. `n_strata` is 0 if the regressor has none.
using ReadMethod = std::unique_ptr<Method>(const Record& state, Index n_strata,
                                           const Execution& execution);

ReadMethod read_exact;
ReadMethod read_exact_huber;
ReadMethod read_leave_one_out;
ReadMethod read_replace_one;
ReadMethod read_full;
ReadMethod read_local;
ReadMethod read_split;
ReadMethod read_cross;
ReadMethod read_multi_split;
ReadMethod read_exchangeable_split;

}  // namespace leaveout::conformal::serving
