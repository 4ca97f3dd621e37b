#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/geometry.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/run_context.hpp"

namespace uvsplat {

/// A point or Gaussian with a power-law spectrum.
struct SkyComponent {
  double l = 0;  ///< Direction cosines, east and north of the phase centre.
  double m = 0;
  double flux_jy = 0;  ///< Integrated, at the reference frequency.
  double spectral_index = 0;
  double reference_hz = 0;  ///< Zero stands for the middle of the band.
  Beam shape;               ///< Zero for a point.
  double q_jy = 0;          ///< Stokes Q, U and V, with the shape and spectrum of the flux.
  double u_jy = 0;
  double v_jy = 0;

  bool polarised() const { return q_jy != 0 || u_jy != 0 || v_jy != 0; }

  double flux_at(double hz, double band_centre_hz) const {
    if (spectral_index == 0) return flux_jy;
    return flux_jy *
           std::pow(hz / (reference_hz > 0 ? reference_hz : band_centre_hz), spectral_index);
  }
};

/// A component that shines only in a spectral line, of Gaussian profile. Velocities are radio
/// velocities in LSRK.
struct LineComponent {
  SkyComponent source;  ///< Its flux is the line's integral, in Jy m/s.
  double velocity_m_s = 0;
  double dispersion_m_s = 0;
};

struct Sky {
  std::string name;
  std::vector<SkyComponent> components;
  std::optional<SkyDirection> centre;  ///< Only images know theirs.
  std::vector<LineComponent> lines;
};

inline constexpr std::string_view rotating_disc_name = "rotating-disc";
std::vector<LineComponent> rotating_disc();

/// Reads the text of a sky file; `origin` names it in messages. Throws InputError.
std::vector<SkyComponent> parse_components(std::string_view bytes, const std::string& origin,
                                           const RunContext& context);

/// A built-in sky, a text file or a FITS image, whose every pixel becomes a point.
Sky load_sky(const std::string& name, const RunContext& context);

}  // namespace uvsplat
