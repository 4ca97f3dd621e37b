#pragma once

#include <vector>

#include "engine/ops/backend.hpp"

namespace uvsplat {

/// The pixels that are not zero, in any order. If they are few, a device sends only those.
std::vector<PixelValue> nonzero_pixels(Backend& backend, const Image& image);

}  // namespace uvsplat
