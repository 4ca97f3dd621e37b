#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/run_context.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

struct Verification {
  int pixels = 0;
  double error = 0;  ///< The relative L2 error of the whole image, as those pixels estimate it.
};

/// The direct Fourier sum of weighted samples at a dirty image's peak, its corners and seeded
/// random pixels.
class DirectPixels {
 public:
  struct Pixel {
    int x = 0;
    int y = 0;
    double stands_for = 1;  ///< How many of the image's pixels.
  };

  DirectPixels(const HostImage& dirty, const SampleSet& samples, const RunContext& context);
  /// For samples that come in parts: so many in all.
  DirectPixels(const HostImage& dirty, std::uint64_t samples);
  /// A chunk's values, each times the conjugate of its response to the sky at l and m.
  using Weigher = std::function<BulkVector<Complex>(const SampleChunk&, double l, double m)>;
  /// `weight` is that of all the parts.
  void add(const SampleSet& samples, double weight, const RunContext& context,
           const Weigher& weigh = {});
  std::span<double> sums() { return sums_; }
  /// For that image, or another of the same samples and geometry.
  Verification check(const HostImage& dirty) const;

 private:
  ImageGeometry geometry_;
  bool precise_;
  std::vector<Pixel> pixels_;
  std::vector<double> sums_;
};

/// The relative L2 error of the visibilities predicted from a model of a few pixels.
double sparse_prediction_error(const std::vector<BulkVector<Complex>>& prediction,
                               const HostImage& model, const SampleSet& samples);

}  // namespace uvsplat
