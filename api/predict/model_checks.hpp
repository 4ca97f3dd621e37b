#pragma once

#include "engine/io/fits_planes.hpp"

namespace uvsplat {

/// Throws InputError unless the file is in Jy/pixel, has this geometry, and is a SIN projection
/// about `centre` at its central pixel. To accept any size and scale, pass the model's own.
void check_model(const FitsPlanes& model, const ImageGeometry& geometry,
                 const SkyDirection& centre);

}  // namespace uvsplat
