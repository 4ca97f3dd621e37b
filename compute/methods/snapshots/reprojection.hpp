#pragma once

#include "compute/methods/snapshots/snapshot_plan.hpp"
#include "engine/core/host_image.hpp"

namespace uvsplat {

inline constexpr int max_reprojection_support = 8;

/// One term of a snapshot's series.
struct SnapshotTerm {
  Snapshot snapshot;
  int order = 0;
  double residual_w = 0;  ///< The largest, in wavelengths.
};

/// Moves images between the sky and a snapshot's canvas. The plan must outlive it.
class Reprojection {
 public:
  explicit Reprojection(const SnapshotPlan& plan);

  /// sky += factor · the term's Bessel function · the canvas at each pixel's displaced place
  void add_to_sky(const SnapshotTerm& term, const HostImage& canvas, double factor,
                  HostImage& sky) const;
  /// The transpose. It is quick for a sky that is mostly empty.
  HostImage to_canvas(const SnapshotTerm& term, const HostImage& sky) const;
  /// What a sample at (u, v) must be multiplied by, to undo the kernel's taper.
  float correction(double u, double v) const { return along(u) * along(v); }

 private:
  using Taps = std::array<float, max_reprojection_support>;
  class Places;

  float along(double wavelengths) const;
  Taps taps_at(float offset) const;

  const SnapshotPlan& plan_;
  std::vector<Taps> taps_;
  std::vector<float> inverse_taper_;
};

}  // namespace uvsplat
