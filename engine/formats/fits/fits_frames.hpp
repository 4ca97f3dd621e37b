#pragma once

#include <optional>
#include <string>

#include "engine/core/observation.hpp"
#include "engine/formats/fits/fits_file.hpp"

namespace uvsplat {

/// What the present header says about celestial coordinates.
struct FitsFrame {
  std::string system;  ///< RADESYS in capitals; empty when absent or not a standard name.
  std::optional<double> equinox;

  /// Fills in whichever of the two is missing; with neither, J2000.
  SkyDirection direction(double ra_deg, double dec_deg) const;
};

FitsFrame read_frame(const FitsReader& file);

/// SPECSYS, or what AIPS's VELREF stands for; empty when unknown.
std::string read_spectral_frame(const FitsReader& file);
/// With the rest frequency, and how the channels were regridded.
void write_spectral_frame(FitsWriter& file, const Observation& observation);

}  // namespace uvsplat
