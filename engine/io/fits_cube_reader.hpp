#pragma once

#include "engine/io/fits_image.hpp"
#include "engine/io/fits_planes.hpp"

namespace uvsplat {

/// One of the planes that read_fits_planes lists. Blank pixels stay NaN. Where the file has a table
/// of beams, the header's beam is not this plane's, and so there is none.
FitsImage read_fits_image(const std::filesystem::path& path, const FitsPlane& plane);

}  // namespace uvsplat
