#pragma once

#include <map>
#include <span>

namespace uvsplat {

/// Where in frequency the samples of an image lie. All is zero for a blank one.
struct GriddedBand {
  double weight = 0;
  double mean_hz = 0;  ///< By imaging weight: to first order, the image is the sky at this.
  double lowest_hz = 0;
  double highest_hz = 0;
  // For WSClean's header cards, and counted only under its cell rules.
  double samples = 0;
  double effective_samples = 0;  ///< The weight over the greatest weight of a sample.
  double data_weight = 0;        ///< What those samples had before they were weighted.
};

GriddedBand gridded_band(const std::map<double, double>& weight_at_hz);
/// That of the weighted mean of several images.
GriddedBand gridded_band(std::span<const GriddedBand> parts);

}  // namespace uvsplat
