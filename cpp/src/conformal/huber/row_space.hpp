// An orthonormal basis for the span of a few long rows.
//
// A ridge penalty is the same in every orthonormal basis, and the weights that minimise it with any
// loss lie in the span of the training rows. So n rows of d > n columns need only n features.
//
// The rows are factored as L·Q by Householder reflections, where L is lower triangular and Q has n
// orthonormal rows, whatever the rank. The factored form has the shape of the rows. It holds L up
// to the diagonal, and beyond that each reflection's normal, whose first value is an implied 1.
// Unlike the rows themselves, it fixes the basis even when some rows depend on others, so a saved
// fit gets the same basis on any machine.
#pragma once

#include "core/parallel.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// A reflection mixes the columns, so an enormous one would erase the digits of the others. This
// says whether all are small enough beside the typical column, or beside the penalty.
bool columns_can_be_mixed(MatrixView rows, double alpha);

// Replaces the rows by their factored form. There must be more columns than rows.
void factor_rows(View<double> rows, const Execution& execution);

// Writes Q into `basis`, which has the shape of the rows and holds zeros.
void write_basis(MatrixView factored, View<double> basis, const Execution& execution);

}  // namespace leaveout::conformal
