#pragma once

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// target = keep · target + factor · source
void blend(HostImage& target, const HostImage& source, double keep, double factor);

}  // namespace uvsplat
