#pragma once

#include <functional>

#include "engine/gpu/buffer.hpp"
#include "engine/samples/ripple.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

/// A point of a chart, and the row that it is from.
struct Dot {
  float x = 0;  ///< It is never negative.
  float y = 0;
  double time_s = 0;
  std::int16_t antenna1 = 0;
  std::int16_t antenna2 = 0;
  float shade = 0;
};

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
  std::vector<Dot> dots;  ///< Of a chart.
};

using SharedCloud = std::shared_ptr<const PointCloud>;

/// What the colours of some samples show.
struct Shading {
  Colouring colouring = Colouring::amplitude;
  double low = 0;
  double high = 1;
  /// By chunk and index: of a sample, and of its mirror image.
  std::function<std::pair<double, double>(std::size_t, std::size_t)> shades;
};

/// `shares` are for Colouring::ripple alone. The arguments must outlive it.
Shading shading_of(const OpenData& open, const SampleSet& samples, Colouring colouring,
                   const ChunkShares& shares);
/// In the uv plane.
SharedCloud make_cloud(gpu::Device& device, const SampleSet& samples, const Shading& shading);
/// To be drawn against distance. Null without any dot.
SharedCloud make_cloud(gpu::Device& device, std::vector<Dot> dots, const Shading& shading);
/// Seen along z, and shaded by log₁₀ of the coils' root sum of squares.
SharedCloud make_kspace_cloud(gpu::Device& device, const Scan& scan);

}  // namespace uvsplat::live
