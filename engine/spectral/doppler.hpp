#pragma once

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/instrument.hpp"

// Changes of spectral frame. Frames are named as FITS SPECSYS spells them.

namespace uvsplat {

inline constexpr std::string_view topocentric_frame = "TOPOCENT";
inline constexpr std::string_view lsrk_frame = "LSRK";
inline constexpr std::string_view source_frame = "SOURCE";

/// How fast a moving body recedes.
struct Recession {
  /// Empty without an ephemeris. It gives nothing for a time that the ephemeris lacks.
  std::function<std::optional<double>(double time_s)> speed_m_s;
  bool from_site = false;  ///< Otherwise it is from the Earth's centre.
};

/// Who looks where.
struct Sightline {
  SkyDirection direction;
  std::array<double, 3> site_m{};  ///< Fixed to the Earth, from its centre.
  /// For a moving body, in place of `direction`.
  std::function<std::optional<SkyDirection>(double time_s)> track;
  Recession recession;
};

/// Where the frequencies of an array hold: its middle, or the Earth's centre for stations without
/// positions and for VLBI, whose correlators refer all signals to there.
std::array<double, 3> site_of(std::span<const Station> stations);

/// AIPS's heliocentric frame is the barycentre's.
bool same_spectral_frame(std::string_view a, std::string_view b);
/// Whether it moves with the Earth.
bool is_terrestrial(std::string_view frame);

/// A frequency in the frame `to`, over the same in `from`. Throws InputError for the frame of a
/// source whose ephemeris does not cover the time.
double doppler_factor(const Sightline& sightline, std::string_view from, std::string_view to,
                      double time_s);

/// That factor throughout an observation, to a few centimetres a second.
class DopplerTrack {
 public:
  /// It is always 1.
  DopplerTrack() = default;
  /// `times_s` ascend.
  DopplerTrack(const Sightline& sightline, std::string_view from, std::string_view to,
               std::span<const double> times_s);

  double at(double time_s) const;
  double lowest() const { return lowest_; }
  double highest() const { return highest_; }
  double middle() const { return (lowest_ + highest_) / 2; }

 private:
  std::vector<double> times_s_;
  std::vector<double> factors_;
  double lowest_ = 1;
  double highest_ = 1;
};

}  // namespace uvsplat
