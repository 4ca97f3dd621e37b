#pragma once

#include <optional>
#include <string>

#include "engine/core/host_image.hpp"
#include "engine/core/observation.hpp"
#include "engine/plot/colour_map.hpp"

namespace uvsplat {

struct PreviewOptions {
  Observation observation;
  std::string title;  ///< Follows the object's name, such as "restored image". UTF-8.
  std::optional<Beam> beam;
  std::string unit = "Jy/beam";
  /// For a quantity that is no brightness: a linear scale in these colours, on white.
  std::optional<ColourMap> linear_map;
};

/// The bytes of a PNG figure about 1000 pixels across: the image with east to the left
/// and north up, its axes, a colour bar and the beam. Pixels that are off the sky or not finite are
/// grey.
std::string encode_preview_png(const HostImage& image, const PreviewOptions& options);

}  // namespace uvsplat
