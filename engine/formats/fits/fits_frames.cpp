#include "engine/formats/fits/fits_frames.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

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
  // 256 is added for the radio definition of velocity.
  const double code = std::fmod(file.number("VELREF").value_or(0), 256);
  if (code == 1) return "LSRK";
  if (code == 2) return "BARYCENT";
  return code == 3 ? "TOPOCENT" : "";
}

}  // namespace uvsplat
