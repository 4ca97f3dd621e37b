#include "engine/sky/telescopes/aperture_array.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <erfa.h>
#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/sky/telescopes/lofar_station.hpp"
#include "engine/sky/telescopes/mwa_tile.hpp"

namespace uvsplat {
namespace {

/// Zero for a station that sees nothing.
Jones inverse_or_zero(const Jones& matrix) {
  const auto& [a, b, c, d] = matrix;
  const std::complex<double> determinant = a * d - b * c;
  if (std::abs(determinant) < 1e-12) return {};
  return {d / determinant, -b / determinant, -c / determinant, a / determinant};
}

StationBeams::Response product_in_floats(const Jones& left, const Jones& right) {
  StationBeams::Response result;
  for (int k = 0; k < 4; ++k)
    result[k] =
        static_cast<Complex>(left[k & 2] * right[k & 1] + left[(k & 2) + 1] * right[(k & 1) + 2]);
  return result;
}

/// A station turns its phases for the middle of each sub-band. Where a window joins several, those
/// are not known, and the mean over them is as if it turned them for each channel.
double steered_hz(const Beamformer& former, std::array<double, 2> band_hz) {
  for (const double middle_hz : former.subbands_hz) {
    if (std::max(middle_hz - band_hz[0], band_hz[1] - middle_hz) <= 0.501 * lofar_subband_hz)
      return middle_hz;
  }
  return (band_hz[0] + band_hz[1]) / 2;
}

double farthest_dipole_m(const AntennaField& field) {
  const auto length = [](const EarthVector& offset) {
    return std::sqrt(earth::dot(offset, offset));
  };
  double element_m = 0;
  double dipole_m = 0;
  for (const auto& [offset_m, on] : field.elements) {
    if (on[0] || on[1]) element_m = std::max(element_m, length(offset_m));
  }
  for (const EarthVector& offset_m : field.tile_m) dipole_m = std::max(dipole_m, length(offset_m));
  return element_m + dipole_m;
}

EarthVector place_on_earth(const Instrument& instrument) {
  for (const std::vector<Station>& stations : instrument.stations) {
    for (const Station& station : stations) {
      const auto [x, y, z] = station.position_m;
      if (std::abs(std::hypot(x, y, z) - 6.37e6) < 1e5) return station.position_m;
    }
  }
  throw InputError(
      "the data do not say where on Earth their tiles stand, which their beam needs; repair the "
      "antenna table");
}

}  // namespace

ApertureArray::ApertureArray(bool differential, const Instrument& instrument,
                             const Observation& observation)
    : is_mwa_(lower_case(instrument.telescope) == "mwa"),
      differential_(differential),
      pole_(observation.phase_centre) {
  const auto& formers = instrument.beamformers;
  if (formers.empty() || std::ranges::count(formers, nullptr) > 0) {
    throw InputError(
        fmt::format("the beam of {} needs the table {}, which only a Measurement Set has; use the "
                    "observatory's set, or do without a beam",
                    instrument.telescope, is_mwa_ ? "MWA_TILE_POINTING" : "LOFAR_ANTENNA_FIELD"));
  }
  for (const auto& former : formers) add_pointing(former, observation.phase_centre);
  if (!differential_) {
    differential_ = std::ranges::all_of(
        formers, [](const auto& former) { return former->settings.applied != AppliedBeam::none; });
  }
  for (const auto& former : formers) {
    if (differential_ || former->settings.applied == AppliedBeam::none) continue;
    reject_input(former->path,
                 "its data are corrected for the beam at the centre, but another input does not "
                 "say that of its own; correct them alike, or add --differential-beam if they are");
  }
  if (is_mwa_) {
    site_m_ = place_on_earth(instrument);
    radius_m_ = 2.4;
  }
  pole_.dec_rad = pi / 2;
  // About a pole north turns too fast for any screen, so there it is the image's north.
  const bool near_pole = std::abs(observation.phase_centre.dec_rad) > 75 * degree_rad;
  image_pole_ = near_pole ? direction_at(0, 1, observation.phase_centre) : pole_;
}

void ApertureArray::add_pointing(const std::shared_ptr<const Beamformer>& former,
                                 const SkyDirection& frame) {
  if (!former->problem.empty()) reject_input(former->path, former->problem);
  const double middle_s = (former->first_s + former->last_s) / 2;
  if (iso_date(middle_s).empty())
    reject_input(former->path,
                 "its times are not dates, which its beam needs; repair its TIME column");
  const Beamformer::Settings& settings = former->settings;
  const auto alike = std::ranges::find_if(
      pointings_, [&](const Pointing& other) { return other.beamformer->settings == settings; });
  pointings_.push_back({former, static_cast<std::size_t>(alike - pointings_.begin()),
                        FrameConversion(frame, {0, 0, "GAPPT", std::nullopt, middle_s}),
                        sidereal_time_rad(middle_s) - earth_rotation_rad(middle_s),
                        in_frame_of(settings.centre, frame),
                        in_frame_of(settings.station_direction, frame),
                        in_frame_of(settings.tile_direction, frame)});
  for (const std::vector<AntennaField>& station : settings.stations) {
    for (const AntennaField& field : station)
      radius_m_ = std::max(radius_m_, farthest_dipole_m(field));
  }
}

std::string ApertureArray::describe() const {
  std::string extent = differential_ ? "differential" : "whole";
  const AppliedBeam applied = beamformer(0).settings.applied;
  if (applied != AppliedBeam::none) {
    extent += fmt::format(", as the data column is corrected for the {}",
                          applied == AppliedBeam::full      ? "full beam"
                          : applied == AppliedBeam::element ? "element beam"
                                                            : "array factor");
  }
  return is_mwa_ ? fmt::format(
                       "MWA, the analytic tile, {}; rough far from the zenith and the main lobe, "
                       "as it has no coupling between dipoles",
                       extent)
                 : fmt::format(
                       "LOFAR, each station's array factor and Hamaker's dipoles, {}; without "
                       "coupling between antennas, so best in the main lobe",
                       extent);
}

std::vector<StationBeams::Response> ApertureArray::towards(
    std::size_t stations, std::size_t pointing, double time_s, std::array<double, 2> band_hz,
    std::span<const SkyDirection> directions) const {
  const Pointing& own = pointings_.at(pointing);
  const double sidereal_rad = earth_rotation_rad(time_s) + own.origin_rad;
  const auto vector_to = [&](const SkyDirection& direction) {
    const SkyDirection apparent = own.to_date(direction);
    EarthVector vector{};
    eraS2c(apparent.ra_rad - sidereal_rad, apparent.dec_rad, vector.data());
    return vector;
  };
  const auto sightline = [&](const SkyDirection& direction, const EarthVector& pole) {
    const EarthVector vector = vector_to(direction);
    const EarthVector east = earth::normal_to(pole, vector, {0, 1, 0});
    return Incidence{vector, earth::cross(vector, east), east};
  };
  const EarthVector image_pole = vector_to(image_pole_);
  std::vector<Incidence> lines(directions.size());
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = sightline(directions[i], image_pole);
  const Incidence centre = sightline(own.centre, vector_to(pole_));

  const Beamformer::Settings& settings = own.beamformer->settings;
  const double hz = (band_hz[0] + band_hz[1]) / 2;
  const LofarSteering steering{vector_to(own.station), vector_to(own.tile),
                               steered_hz(*own.beamformer, band_hz)};
  const auto respond = [&](std::size_t station, std::span<const Incidence> along,
                           AppliedBeam part) {
    return is_mwa_ ? mwa_response(site_m_, settings.delays, hz, along)
                   : lofar_response(settings.stations.at(station), steering, hz, along, part);
  };
  const AppliedBeam applied =
      settings.applied == AppliedBeam::none ? AppliedBeam::full : settings.applied;
  std::vector<StationBeams::Response> responses(stations * lines.size());
  for (std::size_t station = 0; station < stations; ++station) {
    StationBeams::Response* row = responses.data() + station * lines.size();
    if (is_mwa_ && station > 0) {
      std::copy_n(responses.data(), lines.size(), row);
      continue;
    }
    const Jones correction = differential_
                                 ? inverse_or_zero(respond(station, {&centre, 1}, applied).front())
                                 : Jones{1, 0, 0, 1};
    for (const Jones& whole : respond(station, lines, AppliedBeam::full))
      *row++ = product_in_floats(correction, whole);
  }
  return responses;
}

}  // namespace uvsplat
