#include "engine/formats/fits/fits_frames.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// From 1. AIPS defined the first three, and casacore the rest.
constexpr auto frames_by_velref = std::to_array<std::string_view>(
    {"LSRK", "BARYCENT", "TOPOCENT", "LSRD", "GEOCENTR", "SOURCE", "GALACTOC"});
constexpr int radio_in_velref = 256;

std::string standard_name(const std::optional<std::string>& text,
                          std::initializer_list<std::string_view> names) {
  const std::string name = upper_case(text.value_or(""));
  return std::ranges::count(names, name) > 0 ? name : "";
}

/// A number, or a string such as 'J2000'.
std::optional<double> read_year(const FitsReader& file, const std::string& key) {
  std::optional<double> year = file.number(key);
  const std::string text = lower_case(file.text(key).value_or(""));
  if (text.starts_with('j') || text.starts_with('b')) year = parse_number(text.substr(1));
  return year > 0 ? year : std::nullopt;
}

}  // namespace

SkyDirection FitsFrame::direction(double ra_deg, double dec_deg) const {
  constexpr double first_fk5_year = 1984;
  SkyDirection result{ra_deg * degree_rad, dec_deg * degree_rad, system, std::nullopt};
  if (system.empty()) result.frame = equinox.value_or(2000) < first_fk5_year ? "FK4" : "FK5";
  if (result.frame.starts_with("FK")) {
    result.equinox = equinox.value_or(result.frame == "FK5" ? 2000 : 1950);
  }
  return result;
}

FitsFrame read_frame(const FitsReader& file) {
  const auto system = file.text("RADESYS") ? file.text("RADESYS") : file.text("RADECSYS");
  const std::optional<double> equinox = read_year(file, "EQUINOX");
  return {standard_name(system, {"ICRS", "FK5", "FK4", "FK4-NO-E", "GAPPT"}),
          equinox ? equinox : read_year(file, "EPOCH")};
}

std::string read_spectral_frame(const FitsReader& file) {
  if (const auto name = file.text("SPECSYS")) {
    return standard_name(name, {"TOPOCENT", "GEOCENTR", "BARYCENT", "HELIOCEN", "LSRK", "LSRD",
                                "GALACTOC", "LOCALGRP", "CMBDIPOL", "SOURCE"});
  }
  const double code = std::fmod(file.number("VELREF").value_or(0), radio_in_velref);
  const bool is_known = code >= 1 && code <= frames_by_velref.size() && code == std::floor(code);
  return is_known ? std::string(frames_by_velref.at(static_cast<std::size_t>(code) - 1)) : "";
}

void write_spectral_frame(FitsWriter& file, const Observation& observation) {
  const auto& [rest_hz, optical] = observation.line;
  if (!observation.spectral_frame.empty()) file.write_text("SPECSYS", observation.spectral_frame);
  if (rest_hz > 0) file.write_number("RESTFRQ", rest_hz, "Hz");
  const auto* frame = std::ranges::find(frames_by_velref, observation.spectral_frame);
  if (frame != frames_by_velref.end() && (rest_hz > 0 || !observation.regridding.empty())) {
    file.write_integer("VELREF",
                       frame - frames_by_velref.begin() + 1 + (optical ? 0 : radio_in_velref),
                       "the frame, plus 256 for radio velocities");
  }
  if (!observation.regridding.empty())
    file.write_text("REGRID", observation.regridding, "of the data's channels");
}

}  // namespace uvsplat
