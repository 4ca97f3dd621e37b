#pragma once

#include <optional>
#include <string>

#include "engine/core/velocity.hpp"

namespace uvsplat {

struct SkyDirection {
  double ra_rad = 0;
  double dec_rad = 0;
  std::string frame = "FK5";             ///< As FITS RADESYS spells it; see frames.hpp.
  std::optional<double> equinox = 2000;  ///< In years; frames such as ICRS have none.
  /// When an apparent or FK4 position holds, as a Modified Julian Date in seconds; 0 if not said.
  double date_s = 0;

  bool operator==(const SkyDirection&) const = default;
};

/// A planet, a comet or such, which stands still in an image.
struct MovingBody {
  std::string name;
  SkyDirection direction;
};

/// What an image's header says about the selected data.
struct Observation {
  std::string telescope;
  std::string object;
  SkyDirection phase_centre;
  std::string spectral_frame;  ///< As FITS SPECSYS spells it; empty when unknown.
  double start_time_s = 0;     ///< Modified Julian Date in seconds, UTC.
  double centre_frequency_hz = 0;
  double bandwidth_hz = 0;
  std::optional<MovingBody> body;  ///< At the start time, in the phase centre's frame.
  VelocityScale line;
  /// How the channels came from the data's: "linear", "nearest", or "none" where only their frame
  /// has changed. Empty where they are the data's own.
  std::string regridding;
};

}  // namespace uvsplat
