#pragma once

#include <optional>
#include <span>
#include <vector>

#include "api/loaded_data.hpp"
#include "api/planes/plane_layout.hpp"

namespace uvsplat {

/// The samples of one output channel in one interval.
struct Slice {
  int interval = 0;
  int channel = 0;
  std::vector<SampleSet> products;  ///< With the same rows and channels.
  /// For each product, if it has been asked for and can be told.
  std::vector<std::optional<double>> thermal_noise_jy;
};

/// Deals chunks to some of a layout's slices.
class SliceCollector {
 public:
  SliceCollector(const PlaneLayout& layout, IndexRange wanted, std::size_t products);

  void add(ProductChunks chunks);
  /// Of the samples so far.
  double bytes() const { return bytes_; }
  std::vector<Slice> finish() { return std::move(slices_); }

 private:
  const PlaneLayout& layout_;
  IndexRange wanted_;
  std::vector<Slice> slices_;
  double bytes_ = 0;
};

/// Turns the data's weights into imaging weights. As in WSClean, all products go by the density of
/// the first. Slices that share a density must all be given.
void weight_slices(const Weighting& weighting, const ImageGeometry& geometry,
                   const PlaneOptions& options, std::span<Slice> slices);

void estimate_thermal_noise(std::span<Slice> slices);

}  // namespace uvsplat
