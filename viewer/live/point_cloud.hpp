#pragma once

#include "engine/gpu/buffer.hpp"
#include "engine/samples/ripple.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

/// Kept samples as vertices on the device. It never changes.
struct PointCloud {
  /// As points.vert reads them. Any run of them is an even sample, so that a large cloud can be
  /// drawn a part at a time.
  gpu::Buffer buffer;
  std::size_t count = 0;
  std::size_t samples = 0;  ///< More than `count`, if there were too many to hold.

  bool mirrored = true;  ///< Whether each stands for its mirror image too.
  Colouring colouring = Colouring::amplitude;
  /// The values at the colour bar's ends: in Jy, degrees, log₁₀ of the weight over the largest,
  /// hours from the start, hertz, antenna numbers, or shares over the largest.
  double low = 0;
  double high = 1;
};

using SharedCloud = std::shared_ptr<const PointCloud>;

/// `shares` are for Colouring::ripple alone.
SharedCloud make_cloud(gpu::Device& device, const OpenData& open, const SampleSet& samples,
                       Colouring colouring, const ChunkShares& shares);
/// The same points, with the model's amplitudes.
SharedCloud make_model_cloud(gpu::Device& device, const SampleSet& samples,
                             const ChunkValues& model);
/// Seen along z, and shaded by log₁₀ of the coils' root sum of squares.
SharedCloud make_kspace_cloud(gpu::Device& device, const Scan& scan);

}  // namespace uvsplat::live
