#pragma once

#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/polygon.hpp"

namespace uvsplat::viewer {

/// Where some of an image crosses a level, as lines through pixel coordinates. One that closes ends
/// at its start.
std::vector<std::vector<Point>> trace_contours(const HostImage& image, IndexRange columns,
                                               IndexRange rows, double level);

}  // namespace uvsplat::viewer
