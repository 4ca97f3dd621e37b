#pragma once

#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/plot/image_levels.hpp"

namespace uvsplat {

/// The image on width × height screen pixels, row by row from the south, and NaN where it is blank.
/// A screen pixel that covers several image pixels shows their extreme if that is significant, and
/// their mean if not, so that point sources survive and the noise does not brighten.
std::vector<float> resample_for_display(const HostImage& image, const ImageLevels& levels,
                                        int width, int height);

}  // namespace uvsplat
