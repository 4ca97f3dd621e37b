#pragma once

#include <functional>
#include <vector>

#include "engine/ops/kernels/plan.hpp"

namespace uvsplat {

/// The samples from one time up to the next snapshot's, which lie near w = a·u + b·v.
struct Snapshot {
  double start_s = 0;
  double a = 0;
  double b = 0;

  double residual_w(const Uvw& uvw) const { return uvw.w - a * uvw.u - b * uvw.v; }
};

/// W-snapshots (Cornwell, Voronkov and Humphreys 2012). With t = n − 1 − n_centre, a sample's phase
/// is u(l + a·t) + v(m + b·t) + Δw·t + w·n_centre. So each snapshot is a plain transform onto a
/// canvas, which is then read at those displaced places. The residual Δw is a series in Chebyshev
/// polynomials of Δw and Bessel functions of t, with one such image for each term.
struct SnapshotPlan {
  ImageGeometry geometry;
  double n_centre = 0;
  std::vector<Snapshot> snapshots;
  double term_tolerance = 0;
  int max_terms = 0;  ///< As estimated; each snapshot takes as many as it needs.

  Kernel kernel;           ///< That reads the canvas.
  double canvas_step = 0;  ///< From pixel to pixel, in direction cosines.
  /// The canvas may pass the horizon, so this plan has pixels of a nominal size, and no w.
  ImagingPlan canvas;

  double predicted_error = 0;
  double cost = 0;

  std::size_t snapshot_at(double time_s) const;
  /// How many terms a residual |w| of up to this many wavelengths takes.
  int terms_for(double residual_w) const;
};

/// Throws UsageError where no number of snapshots reaches the epsilon.
SnapshotPlan make_snapshot_plan(const ImageGeometry& geometry, const SampleSet& samples,
                                const SampleExtent& extent, double epsilon, const CostModel& model,
                                const KernelRequest& request);

}  // namespace uvsplat
