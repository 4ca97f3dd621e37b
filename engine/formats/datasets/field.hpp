#pragma once

#include <complex>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "engine/core/observation.hpp"
#include "engine/spectral/doppler.hpp"

namespace uvsplat {

/// What a file says of a field's place on the sky, at the time of its first row.
struct Field {
  std::string name;
  std::optional<SkyDirection> direction;  ///< The phase centre, in an equatorial frame.
  std::string problem;                    ///< Why there is no direction, and the cure.
  std::string notice;                     ///< How the direction was found, where that is not plain.
  /// The position angle of the baselines' v axis, which is not 0 where they are in another frame.
  double v_axis_rad = 0;

  /// Where the dishes pointed, if that is stated apart from the phase centre. In the same frame.
  std::optional<SkyDirection> pointing;
  std::complex<double> beam_offset_rad;  ///< As in Instrument.

  /// What the phase centre and the dishes follow, if they move. In the same frame.
  std::optional<MovingBody> body;
  /// The body's place at another time, as far as the file knows it.
  std::function<std::optional<SkyDirection>(double time_s)> track;
  Recession recession;

  std::map<int, double> rest_hz;  ///< By window, or under `every_window`.

  static constexpr int every_window = -1;
  /// 0 where the file gives none.
  double rest_hz_in(int window) const {
    const auto found = rest_hz.find(rest_hz.contains(window) ? window : every_window);
    return found == rest_hz.end() ? 0 : found->second;
  }
};

/// Where the dishes were recorded to point at some moment.
struct RecordedPointing {
  SkyDirection direction;  ///< In J2000.
  double error_rad = 0;
};

}  // namespace uvsplat
