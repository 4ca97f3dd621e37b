#pragma once

#include "engine/ops/kernels/sample_extent.hpp"
#include "engine/sky/facets/facet_layout.hpp"

namespace uvsplat {

/// A facet's own small image, on the pixels of the whole one. Across it n is nearly a tilted plane.
/// That tilt moves into u and v, and w-stacking is left with the slight curvature alone.
class FacetGrid {
 public:
  FacetGrid(FacetPatch patch, const ImageGeometry& whole, const SampleExtent& samples);

  const FacetPatch& patch() const { return patch_; }
  /// Its scale is made up, so that the planner finds the range of the table in its corners.
  const ImageGeometry& geometry() const { return geometry_; }
  const BulkVector<double>& n_table() const { return n_table_; }
  const SampleExtent& extent() const { return extent_; }

  /// A baseline as this grid takes it.
  Uvw own(const Uvw& baseline) const {
    return {(baseline.u + tilt_l_ * baseline.w) * stretch_,
            (baseline.v + tilt_m_ * baseline.w) * stretch_, baseline.w};
  }
  /// The facet's visibility is that of the small image times exp(2πi · this / wavelength).
  double path_m(const Uvw& baseline_m) const {
    return baseline_m.u * centre_.u + baseline_m.v * centre_.v + baseline_m.w * centre_.w;
  }

 private:
  void choose_tilt(const ImageGeometry& whole, const SampleExtent& samples);
  /// Fills the table, and returns its range.
  double tabulate(const ImageGeometry& whole);

  FacetPatch patch_;
  ImageGeometry geometry_;
  BulkVector<double> n_table_;
  SampleExtent extent_;
  Uvw centre_;  ///< What the small image's centre lacks in l, m and n − 1.
  double tilt_l_ = 0;
  double tilt_m_ = 0;
  double stretch_ = 1;
};

}  // namespace uvsplat
