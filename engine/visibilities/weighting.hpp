#pragma once

#include <string>

#include "engine/core/geometry.hpp"
#include "engine/core/samples.hpp"

namespace uvsplat {

enum class WeightScheme { natural, uniform, briggs };

struct Weighting {
  WeightScheme scheme = WeightScheme::briggs;
  double robustness = 0.5;
  double taper_rad = 0;  ///< The full width at half maximum of a Gaussian on the sky; 0 for none.

  bool operator==(const Weighting&) const = default;
};

/// As --weight takes it, such as "briggs 0.5".
std::string describe_scheme(const Weighting& weighting);

/// Turns the data's weights into imaging weights. Every kept sample must fit the image's grid.
void apply_weighting(const Weighting& weighting, const ImageGeometry& geometry, SampleSet& samples);

}  // namespace uvsplat
