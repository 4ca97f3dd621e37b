#pragma once

#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/run_context.hpp"

namespace uvsplat {

using Vector3 = std::array<double, 3>;

inline double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

inline double length(const Vector3& a) {
  return std::sqrt(dot(a, a));
}

/// A place on the WGS 84 ellipsoid.
struct Site {
  double latitude_rad = 0;
  double longitude_rad = 0;
};

struct Antenna {
  std::string name;
  Vector3 position_m{};
  double diameter_m = 0;  ///< 0 where it is not known.
};

/// Antennas as a file gives them: geocentric, or east, north and up from some site.
struct AntennaList {
  std::vector<Antenna> antennas;
  bool geocentric = false;
};

/// Reads the text of an antenna file; `origin` names it in messages. Throws InputError.
AntennaList parse_antennas(std::string_view bytes, const std::string& origin,
                           const RunContext& context);

/// Antennas at geocentric positions.
struct Array {
  std::string name;
  std::vector<Antenna> antennas;
  Site site;  ///< Where hour angles are counted.
};

/// Puts local positions at `site`. Geocentric ones stay, and their middle becomes the site.
Array place_array(AntennaList list, const Site& site);

/// The unit vector to the zenith at a geocentric position.
Vector3 zenith_at(const Vector3& position_m);

}  // namespace uvsplat
