#pragma once

#include "compute/cpu/batch_fft.hpp"
#include "compute/methods/towers/tower_layout.hpp"
#include "engine/core/host_image.hpp"

namespace uvsplat::cpu {

/// The strips that hold these values of u. A strip has as many as a vector has lanes.
inline IndexRange strips_of(IndexRange u, int lanes) {
  const auto strip = [lanes](int cell) { return (cell < 0 ? cell - lanes + 1 : cell) / lanes; };
  return {strip(u.begin), strip(u.end - 1) + 1};
}

/// The cells at w = 0 that the towers reach. The image is real, so u ≥ 0 and a margin hold all.
/// Each strip is a list of the elements of a BatchFft along v, and is transformed where it lies.
struct HalfPlane {
  HalfPlane(const ImagingPlan& plan, std::span<const Tower> towers);

  IndexRange span(int strip) const { return spans[strip - strips.begin]; }
  float* start(int strip) { return &floats[(strip - strips.begin) * pitch]; }
  float* at(int strip, int v) {
    return start(strip) + std::ptrdiff_t{2} * lanes * (v - span(strip).begin);
  }

  /// Makes every cell zero.
  void clear();
  /// image = Re T plane, where T is the Fourier transform and then the taper's correction. The
  /// cells are lost.
  void to_image(HostImage& image, const RunContext& context);
  /// plane = Tᵀ image
  void from_image(const HostImage& image, const RunContext& context);

  ImageGeometry geometry;
  BatchFft along_u;
  BatchFft along_v;
  int lanes = batch_lanes();
  /// The image's rows go through the transform along u in bands of two for each lane.
  int bands = (geometry.height + 2 * lanes - 1) / (2 * lanes);
  IndexRange strips;
  std::vector<IndexRange> spans;  ///< Of v, in each strip.
  std::size_t pitch = 0;
  std::vector<float> correction_x;  ///< Both have zeros after the image's edge.
  std::vector<float> correction_y;
  BulkVector<float> floats;  ///< Empty until it is used.
};

}  // namespace uvsplat::cpu
