#pragma once

#include <memory>
#include <span>

#include "compute/vulkan/fourier/row_transform.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/run_context.hpp"
#include "engine/gpu/device_grid.hpp"

namespace uvsplat {

/// An axis of a pruned transform. Both ranges count from the origin, have even ends, and may reach
/// past the period.
struct VolumeAxis {
  int length = 0;
  IndexRange cells;
  IndexRange pixels;
};

/// The axes along w, u and v. Without planes, w has a length of 0, and one cell and one pixel.
struct VolumeAxes {
  VolumeAxis w, u, v;

  /// The size of each of the transform's two buffers.
  double buffer_bytes() const;
  /// The least that a binding must reach.
  double binding_bytes() const;
};

/// The transform, with the sign exp(−2πi jk/N), between a stack of planes and a complex image.
///
/// Each pass transforms the rows of a dense array and writes them as columns, which brings the next
/// axis to the end. So the planes [w][u][v] become [v][w][u], [u][v][w] and the image [w][u][v].
class VolumeTransform {
 public:
  /// The cells along u are a multiple of RowTransform::row_grain.
  VolumeTransform(gpu::Device& device, const VolumeAxes& axes);

  /// To an image: clear(), add_plane() for each plane that is not empty, and to_image().
  void clear();
  void add_plane(int plane, const gpu::DeviceGrid& grid, int slot, const CellBox& footprint,
                 const RunContext& context);
  /// The image is [w][u][v].
  void to_image(std::span<Complex> image, const RunContext& context);

  /// From an image, which is [v][w][u]: from_image(), and take_plane() for each plane.
  void from_image(std::span<const Complex> image, const RunContext& context);
  void take_plane(int plane, const gpu::DeviceGrid& grid, int slot, const CellBox& footprint,
                  const RunContext& context);

 private:
  /// One pass over all the rows of `current_`.
  void turn(RowTransform& transform, int rows, IndexRange inputs, IndexRange outputs,
            const RunContext& context);
  gpu::BufferRange current_rows(IndexRange rows, IndexRange inputs) const;

  gpu::Device& device_;
  VolumeAxes axes_;
  std::shared_ptr<RowTransform> along_w_, along_u_, along_v_;
  gpu::Buffer current_, next_;
};

}  // namespace uvsplat
