#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/core/frames.hpp"
#include "engine/sky/jones_screens.hpp"
#include "engine/sky/telescopes/beamformer.hpp"
#include "engine/sky/telescopes/station_beams.hpp"

namespace uvsplat {

/// The beams of LOFAR's or the MWA's stations, as the sky turns over them.
class ApertureArray {
 public:
  /// Throws InputError if the data do not say how the beams were formed.
  ApertureArray(bool differential, const Instrument& instrument, const Observation& observation);

  std::string describe() const;
  bool is_differential() const { return differential_; }
  /// The first pointing that has the same beams.
  std::size_t first_alike(std::size_t pointing) const {
    return pointings_.at(pointing).first_alike;
  }
  std::size_t pointings() const { return pointings_.size(); }
  const Beamformer& beamformer(std::size_t pointing) const {
    return *pointings_.at(pointing).beamformer;
  }
  /// Of the dipole that lies farthest from its station's centre.
  double radius_m() const { return radius_m_; }

  /// As StationBeams::towards.
  std::vector<StationBeams::Response> towards(std::size_t stations, std::size_t pointing,
                                              double time_s, std::array<double, 2> band_hz,
                                              std::span<const SkyDirection> directions) const;

 private:
  struct Pointing {
    std::shared_ptr<const Beamformer> beamformer;
    std::size_t first_alike = 0;
    /// For the middle of the data. Apparent places move by less than an arcsecond in a day.
    FrameConversion to_date;
    double origin_rad = 0;  ///< The sidereal time less the Earth's rotation angle.
    // The beam former's directions, in the observation's frame.
    SkyDirection centre;
    SkyDirection station;
    SkyDirection tile;
  };

  void add_pointing(const std::shared_ptr<const Beamformer>& former, const SkyDirection& frame);

  bool is_mwa_;
  bool differential_;
  EarthVector site_m_{};
  double radius_m_ = 0;
  SkyDirection pole_;
  SkyDirection image_pole_;  ///< Where the north of the sky's polarisation points.
  std::vector<Pointing> pointings_;
};

}  // namespace uvsplat
