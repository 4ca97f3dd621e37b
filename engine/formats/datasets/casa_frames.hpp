#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "engine/core/observation.hpp"

// Directions as casacore names and shifts them, without its measures library and tables.

namespace uvsplat {

/// A body's direction at a time, as far as that is known.
using Track = std::function<std::optional<SkyDirection>(double time_s)>;

/// Nothing for a frame that is unknown, or turns with the Earth, or is a planet.
std::optional<SkyDirection> casa_direction(double longitude_rad, double latitude_rad,
                                           std::string_view frame, double time_s);
/// Whether casa_direction() needs the time.
bool is_frame_of_date(std::string_view frame);

/// Of a frame such as JUPITER or SUN: astrometric, from the Earth's centre, and good to a minute or
/// two of arc. Empty for other frames.
Track planet_track(std::string_view frame);

/// Goes north along the meridian, and then east along a great circle.
SkyDirection shifted(const SkyDirection& direction, double east_rad, double north_rad);

}  // namespace uvsplat
