#pragma once

#include <vector>

#include "engine/ops/kernels/sample_extent.hpp"
#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// Pixels are usually several times finer than the data need. The w-planes can then be summed on a
/// coarser image, which a windowed sinc function enlarges once.
struct Enlargement {
  ImageGeometry fine;
  ImageGeometry coarse;  ///< A little wider, for the sinc function's wings.
  int taps = 0;
  double beta = 0;  ///< Of the window, which is the exponential of a semicircle.
  double error = 0;

  /// How many products of a tap and a pixel it takes.
  double multiplications() const;
  /// Of the coarse images, and of the one that is fine along one axis.
  double bytes(int products) const;
};

/// Those that are worth considering; none where the data fill the image's resolution.
std::vector<Enlargement> enlargements(const ImageGeometry& fine, const SampleExtent& extent,
                                      double max_error);

/// An operator on fine images, from one on coarse images.
std::unique_ptr<MeasurementOperator> make_enlarging(Backend& backend,
                                                    const Enlargement& enlargement,
                                                    std::unique_ptr<MeasurementOperator> inner);

}  // namespace uvsplat
