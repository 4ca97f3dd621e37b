#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"
#include "engine/core/polygon.hpp"

namespace uvsplat {

/// The direction at an offset east (x) and north (y) of `centre`, in direction cosines: the SIN
/// projection. There is none beyond the horizon.
std::optional<SkyDirection> direction_at(const SkyDirection& centre, Point offset);

struct AxisTick {
  double place = 0;
  std::string label;
};

enum class SkyAxis { right_ascension, declination };

/// Round coordinates on the line between two offsets, no more than about `max_ticks`. Their places
/// run from 0 to 1 along it. There are none if the line leaves the sky, or passes near a pole.
std::vector<AxisTick> sky_ticks(const SkyDirection& centre, SkyAxis axis, Point from, Point to,
                                double max_ticks);

}  // namespace uvsplat
