#pragma once

#include "engine/ops/kernels/w_planes.hpp"

namespace uvsplat {

/// `count` planes that interpolate one slab, from the `min_w` of `planes` and about its `n_centre`.
WPlanes interpolated_planes(WPlanes planes, double range, int count);

}  // namespace uvsplat
