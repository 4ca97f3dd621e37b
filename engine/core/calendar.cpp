#include "engine/core/calendar.hpp"

#include <array>
#include <cmath>

#include <erfa.h>
#include <erfam.h>
#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {

double earth_rotation_rad(double time_s) {
  const double day = std::floor(time_s / day_s);
  return eraEra00(ERFA_DJM0 + day, (time_s - day * day_s) / day_s);
}

double sidereal_time_rad(double time_s) {
  return eraAnp(earth_rotation_rad(time_s) - eraEo06a(ERFA_DJM0, terrestrial_mjd(time_s)));
}

double tai_less_utc_s(double time_s) {
  int year = 0;
  int month = 0;
  int day = 0;
  double fraction = 0;
  double difference_s = 0;
  const double mjd = std::floor(time_s / day_s);
  if (std::isfinite(mjd) && eraJd2cal(ERFA_DJM0, mjd, &year, &month, &day, &fraction) == 0)
    eraDat(year, month, day, time_s / day_s - mjd, &difference_s);
  return difference_s;
}

double terrestrial_mjd(double time_s) {
  return (time_s + tai_less_utc_s(time_s) + ERFA_TTMTAI) / day_s;
}

double parse_date_s(std::string_view text) {
  std::vector<int> parts;
  for (const std::string& word : split_words(text, "-/")) {
    const double number = parse_number(word).value_or(0);
    parts.push_back(number == std::floor(number) && number < 1e4 ? static_cast<int>(number) : 0);
  }
  double origin = 0;
  double mjd = 0;
  require(parts.size() == 3 && parts[0] >= 1960 && parts[0] < 2100 &&
              eraCal2jd(parts[0], parts[1], parts[2], &origin, &mjd) == 0,
          fmt::format("'{}' is not a day from 1960 to 2099, such as 2024-03-01", printable(text)));
  return mjd * day_s;
}

std::string iso_time(double mjd_s) {
  const bool is_date = mjd_s > 0 && mjd_s < 1e6 * day_s;
  if (!is_date) return {};
  int year = 0;
  int month = 0;
  int day = 0;
  std::array<int, 4> clock{};
  // Not "UTC", for which ERFA stretches a day with a leap second: these days all have 86,400 s.
  eraD2dtf("", 3, ERFA_DJM0, mjd_s / day_s, &year, &month, &day, clock.data());
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}", year, month, day, clock[0],
                     clock[1], clock[2], clock[3]);
}

std::string iso_date(double mjd_s) {
  return iso_time(mjd_s).substr(0, 10);
}

}  // namespace uvsplat
