#include "engine/formats/voltages/utc.hpp"

#include <charconv>
#include <cmath>

#include <erfa.h>
#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {

std::int64_t start_of_day_s(int year, int month, int day) {
  double origin = 0;
  double mjd = 0;
  eraCal2jd(year, month, day, &origin, &mjd);
  return std::llround(mjd * day_s);
}

std::int64_t utc_after(std::int64_t epoch_s, std::int64_t elapsed_s) {
  const auto leaps_at = [](std::int64_t time_s) {
    return std::llround(tai_less_utc_s(static_cast<double>(time_s)));
  };
  const std::int64_t tai_s = epoch_s + leaps_at(epoch_s) + elapsed_s;
  // The first guess may lie on the wrong side of a leap second.
  return tai_s - leaps_at(tai_s - leaps_at(tai_s));
}

std::int64_t utc_of_gps(std::int64_t gps_s) {
  return utc_after(start_of_day_s(1980, 1, 6), gps_s);
}

Instant parse_utc(std::string_view text) {
  std::string_view rest = trimmed(text);
  if (rest.ends_with('Z')) rest.remove_suffix(1);
  const auto take = [&](std::string_view marks, int max) {
    int number = -1;
    const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr;
    rest.remove_prefix(end - rest.data());
    if (rest.empty() || marks.find(rest.front()) == marks.npos || number > max) return -1;
    rest.remove_prefix(1);
    return number;
  };
  const int year = take("-/", 2999);
  const int month = take("-/", 12);
  const int day = take("-T ", 31);
  const int hour = take(":", 23);
  const int minute = take(":", 59);
  const double second = parse_number(rest).value_or(-1);
  double origin = 0;
  double mjd = 0;
  if (year < 1900 || month < 1 || day < 1 || hour < 0 || minute < 0 || second < 0 || second >= 61 ||
      eraCal2jd(year, month, day, &origin, &mjd) != 0) {
    throw UsageError(
        fmt::format("'{}' is not a time such as 2022-01-17T06:17:50.5", printable(text)));
  }
  return {start_of_day_s(year, month, day) + 3600 * hour + 60 * minute, second};
}

}  // namespace uvsplat
