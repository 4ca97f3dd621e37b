#pragma once

#include <span>

#include "engine/core/host_image.hpp"
#include "engine/formats/text/region_file.hpp"

namespace uvsplat {

/// 1 for the pixels whose centres lie in a region and in no excluded one, and otherwise 0. If all
/// regions are excluded, they are cut from the whole image. As in DS9, a shape's centre is placed
/// by the projection, and the shape is then drawn in pixels.
HostImage paint_regions(std::span<const Region> regions, const ImageGeometry& geometry,
                        const SkyDirection& centre);

}  // namespace uvsplat
