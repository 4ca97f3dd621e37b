#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"
#include "engine/sky/telescopes/earth_vector.hpp"

namespace uvsplat {

/// A patch of a LOFAR station's antennas that lie in one plane.
struct AntennaField {
  /// A low-band antenna, or a high-band tile.
  struct Element {
    EarthVector offset_m{};    ///< From the station's phase reference.
    std::array<bool, 2> on{};  ///< For X and Y.

    bool operator==(const Element&) const = default;
  };

  std::array<EarthVector, 3> axes{};  ///< Two in the plane, and its normal.
  std::vector<Element> elements;
  std::vector<EarthVector> tile_m;  ///< A tile's dipoles from its centre; none in the low band.

  bool operator==(const AntennaField&) const = default;
};

/// The part of the beam, towards one direction, that data were divided by.
enum class AppliedBeam { none, element, array_factor, full };

/// How an aperture array's stations formed their beams on one field.
struct Beamformer {
  /// All that the beams depend on but time and frequency.
  struct Settings {
    /// The direction of the applied beam, or else the field's reference direction.
    SkyDirection centre;
    AppliedBeam applied = AppliedBeam::none;

    // LOFAR
    std::vector<std::vector<AntennaField>> stations;  ///< By the numbers that rows use.
    SkyDirection station_direction;
    SkyDirection tile_direction;

    /// The MWA's, for 4 × 4 dipoles in rows from the north-west.
    std::vector<int> delays;

    bool operator==(const Settings&) const = default;
  };

  std::filesystem::path path;
  std::string problem;  ///< Why the rest is not known, and the cure; often empty.
  Settings settings;
  /// The reference frequencies of those windows that are one sub-band of LOFAR's.
  std::vector<double> subbands_hz;
  double first_s = 0;  ///< The times of the data.
  double last_s = 0;
};

/// With the 200 MHz clock. Those of the 160 MHz clock are narrower.
inline constexpr double lofar_subband_hz = 195312.5;

}  // namespace uvsplat
