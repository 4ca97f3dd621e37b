#pragma once

#include <complex>

#include "engine/core/geometry.hpp"
#include "engine/samples/samples.hpp"
#include "uvsplat/operator.hpp"

namespace uvsplat {

/// Maps the caller's pixels, which may be oblong and off centre, to the engine's square and centred
/// ones. The engine's get the size at which they span the same range of n.
class PixelFrame {
 public:
  /// Throws UsageError.
  explicit PixelFrame(const OperatorOptions& options);

  const ImageGeometry& geometry() const { return geometry_; }
  /// For each pixel, n less its greatest value, or NaN off the sky. It is empty where the engine's
  /// geometry implies it.
  const BulkVector<double>& n_table() const { return n_table_; }
  bool on_sky(int x, int y) const;

  /// The baseline that makes the same fringe across the engine's pixels.
  Uvw stretched(const Uvw& baseline) const {
    return {baseline.u * stretch_.u, baseline.v * stretch_.v, baseline.w * stretch_.w};
  }
  bool has_offset() const { return offset_.u != 0 || offset_.v != 0 || offset_.w != 0; }
  /// A visibility has exp(2πi · this / wavelength) beyond what the engine gives it.
  double offset_path(const Uvw& baseline) const {
    return baseline.u * offset_.u + baseline.v * offset_.v + baseline.w * offset_.w;
  }

 private:
  void tabulate_n(const OperatorOptions& options, double pixel_height_rad);

  ImageGeometry geometry_;
  BulkVector<double> n_table_;
  Uvw stretch_{1, 1, 1};
  Uvw offset_;
};

}  // namespace uvsplat
