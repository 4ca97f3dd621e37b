#pragma once

#include <cstdint>
#include <vector>

#include "engine/raster/sprite_layout.hpp"

namespace uvsplat::raster {

/// The texels of a 1-D array texture of four floats, layer by layer.
struct TableTexels {
  int width = 0;
  int layers = 0;
  std::vector<float> texels;
};

/// What lookup.glsl reads for a plan, whichever API draws.
struct TableContents {
  TableContents(const ImagingPlan& plan, const SpriteLayout& layout, bool hardware_filter);

  TableTexels kernel;
  TableTexels planes;
  std::vector<std::int32_t> constants;  ///< The values of its specialization constants, from 0.
};

}  // namespace uvsplat::raster
