#pragma once

#include <initializer_list>
#include <string>

#include "engine/core/geometry.hpp"
#include "engine/core/observation.hpp"

namespace uvsplat {

// Lines of UTF-8 for a figure. What is not known is left out.

/// The parts that are not empty, with dots between them.
std::string join_captions(std::initializer_list<std::string> parts);

/// Such as "VLBA · 8.104 GHz · 2006-06-15".
std::string observation_caption(const Observation& observation);

/// The centre's coordinates and frame, to a precision that suits the pixel scale.
std::string centre_caption(const SkyDirection& centre, double scale_rad);

/// Such as "Beam 3.29 × 1.29 mas at 160°".
std::string beam_caption(const Beam& beam);

}  // namespace uvsplat
