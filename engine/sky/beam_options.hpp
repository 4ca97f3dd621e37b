#pragma once

#include <optional>
#include <string>

#include "engine/core/units.hpp"

namespace uvsplat {

/// A mosaic's model unless another is named: the telescope's own if it is known, and else Airy.
inline constexpr const char* mosaic_beam_model = "auto-or-airy";

struct BeamOptions {
  std::string model;                 ///< "auto", "airy", "gaussian" or a FITS file; empty for none.
  double diameter_m = 0;             ///< Of every dish; 0 for those of the data.
  std::optional<double> blockage_m;  ///< The diameter of the shadow at a dish's centre.
  /// Samples share a pattern within these steps.
  double frequency_step = 0.01;
  double rotation_step_rad = 2 * degree_rad;  ///< 0 keeps a file's beam fixed to the sky.
  double update_s = 120;  ///< For an aperture array, whose beam changes as the sky turns.
  /// The data were divided by an aperture array's beam at the field's centre.
  bool differential = false;

  bool operator==(const BeamOptions&) const = default;
};

}  // namespace uvsplat
