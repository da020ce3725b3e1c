// Work on panels. A panel is kPanel data rows stored transposed, so that element k of row j is
// panel[k * kPanel + j]. Each row then has a lane of the vector registers to itself, and one
// instruction does the same step for several rows. A row's length is the panel's depth. Outputs
// never alias inputs, except where stated.
#pragma once

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

inline constexpr Index kPanel = 32;

struct Panels {
  // Between a panel and kPanel rows of `depth` values. Rows are multiplied by `factors` on the way
  // out. Spare lanes may share one row.
  void (*load_rows)(const double* const* rows, Index depth, double* panel);
  void (*load_rows_rounded)(const double* const* rows, Index depth, float* panel);
  // out = the panel's lanes, each times its factor.
  void (*round_lanes)(const double* panel, Index depth, const double* factors, float* out);
  // load_rows for (row − center)/scale − offset, or row − offset if `scale` is null. Returns
  // whether all of it is finite.
  bool (*load_standardized)(const double* const* rows, Index depth, const double* center,
                            const double* scale, const double* offset, double* panel);
  void (*store_rows)(const double* panel, Index depth, const double* factors, double* const* rows);
  // out (rows × kPanel) = squared distances between `points` (rows × depth) and the panel's rows.
  void (*squared_distances)(const double* points, Index rows, Index depth, const double* panel,
                            double* out);
  // The squared distance from a point to a box, given as `depth` least values and as many greatest.
  double (*box_distance)(const double* point, const double* box, Index depth);
  // For `size` values of r², a multiple of kPanel: smooth = the Matérn-5/2 or RBF kernel and
  // rough = exp(−4r). `slope` = −2·d/d(r²) of smooth + rough_weight·rough. `smooth` may be
  // `squares`. If `rough` is null, so is `slope`, and smooth gets rough_weight·rough added.
  void (*radial)(bool matern, double rough_weight, const double* squares, Index size,
                 double* smooth, double* rough, double* slope);
  // A row's ramps are `pairs` values u and then as many v. Two rows overlap in a pair by min(u,
  // u′)·min(v, v′). This makes them from values x: u = weight·exp(x/2) and v = exp(−x/2), so that
  // the overlap is weight·exp(−|x − x′|/2) at no exponential for each pair of rows.
  void (*make_ramps)(const double* values, const double* weights, Index pairs, double* ramps);
  // out (rows × kPanel) += the overlaps of `points` with the panel's rows, summed over the pairs.
  void (*add_overlaps)(const double* points, Index rows, Index pairs, const double* panel,
                       double* out);
  // out (pairs) += each pair's overlaps, times `factors` (rows × kPanel) and summed over the rows.
  void (*sum_overlaps)(const double* points, Index rows, Index pairs, const double* panel,
                       const double* factors, double* out);
  // out (kPanel) = the squared norm of each row.
  void (*squared_norms)(const double* panel, Index depth, double* out);
};

LEAVEOUT_KERNELS(Panels, panels)

}  // namespace leaveout::kernels
