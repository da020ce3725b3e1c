// Scaling a row at a time, for passes that cannot afford a copy of their input.
#pragma once

#include <span>
#include <vector>

#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

void require_scaling(const Scaling& scaling, MatrixView x);

// out = scaled x.row(row) − offsets. Throws, naming row and column, on a value that is not allowed.
void scale_row(const Scaling& scaling, VectorView offsets, MatrixView x, Index row,
               std::span<double> out);

// The same for each row of `out`, from row `first` of x on.
void scale_rows(const Scaling& scaling, VectorView offsets, MatrixView x, Index first,
                View<double> out);
// A scaled copy of these rows.
Matrix scaled_rows(const Scaling& scaling, VectorView offsets, MatrixView x,
                   std::span<const Index> rows);

// The same for at most kPanel rows, as a panel; see kernels/panels.hpp.
void scale_into_panel(const Scaling& scaling, VectorView offsets, MatrixView x,
                      std::span<const Index> rows, double* panel);

// Values to subtract from the scaled columns, so that a large common part does not cost them their
// digits. With an intercept, such a shift changes nothing but the rounding. Each is the median of a
// few evenly spaced rows, which is close enough and which one wild row cannot spoil.
Vector median_offsets(const Scaling& scaling, MatrixView x);

// From a model of the scaled columns to one of the columns as given.
LinearModel unscale(LinearModel model, const Scaling& scaling);

// Each column's original variable, checked. Empty `variables` means that each column is its own.
std::vector<Index> variables_of(std::span<const Index> variables, Index cols);

// As fit_scaling, but it trusts the columns' medians if they are given.
Scaling fit_scaling_around(MatrixView x, std::span<const Index> variables, VectorView medians);

// Whether the column shares its variable with another.
bool is_one_hot(std::span<const Index> variables, Index column);

// The values, centred if asked, over their root mean square. Empty if that is 0 or overflows.
Vector standardize(VectorView values, bool centered);

}  // namespace leaveout::conformal
