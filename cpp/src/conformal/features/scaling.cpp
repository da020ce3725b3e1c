#include "conformal/features/scaling.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "conformal/features/kernel_values.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {

namespace {

// The root mean square of values − center, free of overflow.
double spread(VectorView values, double center) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value - center));
  if (largest == 0) return 0;
  double sum = 0;
  for (const double value : values) sum += std::pow((value - center) / largest, 2);
  return largest * std::sqrt(sum / static_cast<double>(values.size()));
}

// With nothing to clip or warp, rows without NaN need no branches.
bool is_plain(const Scaling& scaling) {
  return scaling.scale.empty() || (scaling.limit == Scaling{}.limit && scaling.warp.empty());
}

const double* scales_or_null(const Scaling& scaling) {
  return scaling.scale.empty() ? nullptr : scaling.scale.data();
}

// False if that is not enough.
bool scale_plainly(const Scaling& scaling, VectorView offsets, const kernels::RowBlock& x,
                   View<double> out) {
  return is_plain(scaling) &&
         kernels::rows().standardize(x, scaling.center.data(), scales_or_null(scaling),
                                     offsets.data(), out.data, out.stride);
}

}  // namespace

Vector standardize(VectorView values, bool centered) {
  Vector result(values.begin(), values.end());
  const double median = centered ? core::median(values) : 0;
  for (double& value : result) value -= median;
  const double shift = centered ? core::mean(result) : 0;
  const double deviation = spread(result, shift);
  if (!(deviation > 0 && std::isfinite(deviation))) return {};
  for (double& value : result) value = (value - shift) / deviation;
  return result;
}

std::vector<Index> variables_of(std::span<const Index> variables, Index cols) {
  std::vector<Index> result(cols);
  std::iota(result.begin(), result.end(), 0);
  if (variables.empty()) return result;
  core::require(std::ssize(variables) == cols, "variables has ", variables.size(),
                " entries but X has ", cols, " columns; give one for each");
  for (Index j = 0; j < cols; ++j) {
    const Index previous = j == 0 ? 0 : variables[j - 1];
    core::require(variables[j] == previous || (j > 0 && variables[j] == previous + 1),
                  "variables holds ", variables[j], " at column ", j,
                  "; number them from 0, in order and without gaps");
    result[j] = variables[j];
  }
  return result;
}

bool is_one_hot(std::span<const Index> variables, Index column) {
  return (column > 0 && variables[column - 1] == variables[column]) ||
         (column + 1 < std::ssize(variables) && variables[column + 1] == variables[column]);
}

Scaling fit_scaling(MatrixView x, std::span<const Index> variables) {
  return fit_scaling_around(x, variables, {});
}

Scaling fit_scaling_around(MatrixView x, std::span<const Index> variables, VectorView medians) {
  core::require_shape("X", x);
  const std::vector<Index> variable = variables_of(variables, x.cols);
  Scaling scaling{Vector(x.cols, 0.0), Vector(x.cols, 1.0), Vector(x.cols, 0.0)};
  Vector present;
  for (Index j = 0; j < x.cols; ++j) {
    if (is_one_hot(variable, j)) continue;
    present.clear();
    for (Index i = 0; i < x.rows; ++i) {
      if (std::isfinite(x(i, j))) present.push_back(x(i, j));
    }
    const double median = scaling.fill[j] = medians.empty() ? core::median(present) : medians[j];
    for (double& value : present) value -= median;
    const double shift = core::mean(present);
    const double deviation = spread(present, shift);
    core::require(std::isfinite(deviation) && std::isfinite(shift), "column ", j,
                  " of X is too large to standardise; divide it by a constant");
    scaling.center[j] = median + shift;
    // A column that is constant on the pilot has no spread, so its size, or at least 1, serves.
    scaling.scale[j] = deviation > 0 ? deviation : std::max(std::abs(median), 1.0);
  }
  return scaling;
}

Scaling fit_imputer(MatrixView x, std::span<const Index> variables) {
  Scaling scaling = fit_scaling(x, variables);
  std::ranges::fill(scaling.center, 0.0);
  std::ranges::fill(scaling.scale, 1.0);
  return scaling;
}

void require_scaling(const Scaling& scaling, MatrixView x) {
  core::require_shape("X", x);
  core::require(scaling.reach.empty() || scaling.reach.size() == scaling.fill.size(),
                "scaling.reach has ", scaling.reach.size(), " values but scaling.fill has ",
                scaling.fill.size(), "; give one for each column, or none");
  for (const double reach : scaling.reach) {
    core::require(reach > 0, "scaling.reach holds ", reach, "; each must be above 0");
  }
  core::require(scaling.warp.empty() || scaling.warp.size() == scaling.scale.size(),
                "scaling.warp has ", scaling.warp.size(), " values but scaling.scale has ",
                scaling.scale.size(), "; give one for each column, or none");
  for (const double warp : scaling.warp) {
    core::require(warp >= 0 && std::isfinite(warp), "scaling.warp holds ", warp,
                  "; each must be finite and at least 0");
  }
  if (scaling.center.empty() && scaling.scale.empty() && scaling.fill.empty()) return;
  for (const Vector* part : {&scaling.center, &scaling.scale, &scaling.fill}) {
    core::require(std::ssize(*part) == x.cols, "X has ", x.cols, " columns but the scaling has ",
                  part->size(), "; pass the columns that it was tuned on");
    core::require_finite("scaling", *part);
  }
  core::require_positive("scaling.limit", scaling.limit);
  for (const double scale : scaling.scale) core::require_positive("scaling.scale", scale);
}

void scale_row(const Scaling& scaling, VectorView offsets, MatrixView x, Index row,
               std::span<double> out) {
  if (scale_plainly(scaling, offsets, core::block_of(x.middle_rows(row, 1)),
                    {out.data(), 1, x.cols}))
    return;
  const VectorView values = x.row(row);
  if (!scaling.scale.empty()) {
    for (Index j = 0; j < x.cols; ++j) {
      const double value = std::isnan(values[j]) ? scaling.fill[j] : values[j];
      const bool warps = !scaling.warp.empty() && scaling.warp[j] > 0;
      const double warped = warps ? std::asinh(value / scaling.warp[j]) : value;
      const double scaled = (warped - scaling.center[j]) / scaling.scale[j];
      out[j] = std::isinf(value) ? value
                                 : std::clamp(scaled, -scaling.limit, scaling.limit) - offsets[j];
    }
  }
  if (core::all_finite(out)) [[likely]] {
    return;
  }
  for (Index j = 0; j < x.cols; ++j) {
    core::require(std::isfinite(out[j]), "X contains ", values[j], " at row ", row, ", column ", j,
                  std::isnan(values[j]) ? "; fill it in, or let the model tune itself and impute it"
                                        : "; replace the value or remove the row");
  }
}

void scale_rows(const Scaling& scaling, VectorView offsets, MatrixView x, Index first,
                View<double> out) {
  // Few enough that one missing value does not slow many rows.
  constexpr Index kTogether = 32;
  for (Index begin = 0; begin < out.rows; begin += kTogether) {
    const View<double> some = out.middle_rows(begin, std::min(kTogether, out.rows - begin));
    if (scale_plainly(scaling, offsets, core::block_of(x, first + begin, some.rows), some))
      continue;
    for (Index i = 0; i < some.rows; ++i)
      scale_row(scaling, offsets, x, first + begin + i, some.row(i));
  }
}

Matrix scaled_rows(const Scaling& scaling, VectorView offsets, MatrixView x,
                   std::span<const Index> rows) {
  Matrix scaled = Matrix::uninitialized(std::ssize(rows), x.cols);
  for (Index begin = 0, end = 1; begin < std::ssize(rows); begin = end++) {
    while (end < std::ssize(rows) && rows[end] == rows[end - 1] + 1) ++end;
    scale_rows(scaling, offsets, x, rows[begin], scaled.view().middle_rows(begin, end - begin));
  }
  return scaled;
}

void scale_into_panel(const Scaling& scaling, VectorView offsets, MatrixView x,
                      std::span<const Index> rows, double* panel) {
  std::array<const double*, kPanel> sources{};
  for (Index j = 0; j < kPanel; ++j)
    sources[j] = x.row(rows[std::min(j, std::ssize(rows) - 1)]).data();
  if (is_plain(scaling) &&
      kernels::panels().load_standardized(sources.data(), x.cols, scaling.center.data(),
                                          scales_or_null(scaling), offsets.data(), panel)) {
    return;
  }
  load_panel(scaled_rows(scaling, offsets, x, rows), panel);
}

Vector median_offsets(const Scaling& scaling, MatrixView x) {
  Vector offsets(x.cols);
  Matrix sample(std::min<Index>(x.rows, 31), x.cols);
  for (Index i = 0; i < sample.rows(); ++i) {
    scale_row(scaling, offsets, x, i * x.rows / sample.rows(), sample.row(i));
  }
  Matrix columns = core::transpose(sample);
  for (Index j = 0; j < x.cols; ++j) offsets[j] = core::select(columns.row(j), sample.rows() / 2);
  return offsets;
}

LinearModel unscale(LinearModel model, const Scaling& scaling) {
  core::require(std::ranges::all_of(scaling.warp, [](double warp) { return warp == 0; }),
                "a model of warped columns has no coefficients in the columns' own units");
  for (Index j = 0; j < std::ssize(scaling.scale); ++j) {
    model.coefficients[j] /= scaling.scale[j];
    model.intercept -= model.coefficients[j] * scaling.center[j];
  }
  return model;
}

Matrix apply_scaling(const Scaling& scaling, MatrixView x) {
  require_scaling(scaling, x);
  Matrix scaled(x.rows, x.cols);
  const Vector no_offsets(x.cols);
  scale_rows(scaling, no_offsets, x, 0, scaled);
  return scaled;
}

}  // namespace leaveout::conformal
