#pragma once

#include "engine/formats/fits/fits_planes.hpp"

namespace uvsplat {

/// What a right ascension in degrees loses in a header of twelve digits.
inline constexpr double header_rounding_rad = 1e-11;

/// The file's coordinates in the frame of `centre`. Throws InputError unless it has a flux unit and
/// a place on the sky.
SkyMap model_map(const FitsPlanes& model, const SkyDirection& centre);

/// Throws InputError unless the file is a model whose pixels are those of this image.
void check_model(const FitsPlanes& model, const ImageGeometry& geometry,
                 const SkyDirection& centre);

}  // namespace uvsplat
