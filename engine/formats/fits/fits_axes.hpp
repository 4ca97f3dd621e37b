#pragma once

#include "engine/formats/fits/fits_planes.hpp"

namespace uvsplat {

/// Repeats the planes so far for each pixel of a further axis, with the product or the frequency
/// and band that it gives them. Throws InputError if several pixels have neither.
void add_axis(FitsReader& file, const FitsWcs& wcs, int axis, std::int64_t length,
              FitsPlanes& image);

}  // namespace uvsplat
