#pragma once

#include "engine/gpu/device_grid.hpp"
#include "engine/ops/kernels/plan.hpp"
#include "viewer/live/plane.hpp"
#include "viewer/live/request.hpp"

namespace uvsplat::live {

/// One w-plane as the rasterizer leaves it, or the texture that it takes the kernel from.
struct GridPicture {
  GridRequest request;
  int plane_count = 0;
  double w = 0;  ///< In wavelengths.
  int support = 0;

  /// Null if no sample touches the plane, or the kernel has no table. A grid has a row for each u
  /// and a column for each v. The kernel has a row for each tap, and a column for each place of a
  /// sample in its cell.
  SharedPlane plane;
  /// The values along the columns (x) and the rows (y): at pixel 0, and their step. They are in
  /// wavelengths for a grid, and in cells for the kernel.
  Point origin;
  Point step;
};

/// Runs the rasterizer without the Fourier transform, whichever gridder makes the images.
class GridProbe {
 public:
  /// `backend` is the rasterizer's. It and the samples must outlive the probe, unchanged. `in_use`
  /// is its plan that images these samples, if there is one.
  GridProbe(Backend& backend, const GriddingOptions& gridding, const SampleSet& samples,
            const ImagingPlan* in_use, const RunContext& context);

  std::shared_ptr<const GridPicture> picture(GridRequest request, const RunContext& context);

 private:
  void grid_one_plane(GridPicture& picture, const RunContext& context);
  void copy_kernel(GridPicture& picture);

  gpu::Device& device_;
  ImagingPlan plan_;
  std::unique_ptr<Gridder> gridder_;
};

}  // namespace uvsplat::live
