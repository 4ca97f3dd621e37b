#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/core/celestial.hpp"
#include "engine/core/host_image.hpp"
#include "engine/ops/kernels/sample_extent.hpp"
#include "engine/ops/values.hpp"

// The visibilities of points that lie on no common grid.

namespace uvsplat {

struct SkyPoint {
  DirectionCosines place;
  float flux_jy = 0;
};

/// Spreads points over the pixels of an image, by a windowed sinc. The pixels are at most a quarter
/// of any fringe, so the image has the points' visibilities.
class PointSpreader {
 public:
  /// For points within `reach` of the centre, in l and in m, and to a tenth of `epsilon`. There is
  /// none if the image would be too large, or come near the horizon.
  static std::optional<PointSpreader> plan(double reach_l, double reach_m,
                                           const SampleExtent& samples, double epsilon);

  const ImageGeometry& geometry() const { return geometry_; }
  /// The point must be within reach.
  void add(const SkyPoint& point, HostImage& image) const;

 private:
  PointSpreader(const ImageGeometry& geometry, int half_width)
      : geometry_(geometry), half_width_(half_width) {}

  ImageGeometry geometry_;
  int half_width_;
};

/// The direct sum, for each chunk.
ChunkValues sum_points(std::span<const SkyPoint> points, const SampleSet& samples);

}  // namespace uvsplat
