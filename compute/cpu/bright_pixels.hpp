#pragma once

#include <vector>

#include "compute/cpu/pixel_kernels.hpp"
#include "engine/ops/backend.hpp"

namespace uvsplat::cpu {

/// Finds an image's brightest admitted pixels. It reads the image once, and after that only the
/// blocks that are bright enough. The image and the mask, which may be null, must outlive it.
class BrightPixels {
 public:
  BrightPixels(const HostImage& image, const Image* mask);

  /// The largest magnitude, or infinity if a pixel is not finite.
  float peak() const { return peak_; }
  /// A level from `lowest` up that leaves about `max_listed` pixels above it, and never none.
  float level_for(float lowest, std::size_t max_listed) const;
  /// The pixels whose magnitude is above the level.
  PixelList above(float level) const;

 private:
  template <class Result, class Visitor>
  std::vector<Result> scan_above(float level, Visitor&& visit) const;

  const HostImage& image_;
  const Image* mask_;
  std::size_t blocks_across_;
  std::vector<float> block_peaks_;
  float peak_ = 0;
};

}  // namespace uvsplat::cpu
