#pragma once

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// The residual plus, at each pixel of the model, the beam with that pixel's flux as its peak.
/// Move the residual in to save a copy. Throws UsageError unless the beam's widths are positive.
HostImage restore(const HostImage& model, HostImage residual, const Beam& beam);

}  // namespace uvsplat
