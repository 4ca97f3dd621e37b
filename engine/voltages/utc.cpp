#include "engine/voltages/utc.hpp"

#include <array>
#include <charconv>
#include <chrono>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

/// The years and months whose first midnight followed a leap second.
constexpr auto leaps =
    std::to_array<std::array<int, 2>>({{2006, 1}, {2009, 1}, {2012, 7}, {2015, 7}, {2017, 1}});

std::chrono::year_month_day date_of(int year, int month, int day) {
  return std::chrono::year(year) / month / day;
}

}  // namespace

std::int64_t start_of_day_s(int year, int month, int day) {
  using std::chrono::sys_days;
  return std::chrono::seconds(sys_days(date_of(year, month, day)) - sys_days(date_of(1858, 11, 17)))
      .count();
}

std::int64_t utc_after(std::int64_t epoch_s, std::int64_t elapsed_s) {
  std::int64_t time_s = epoch_s + elapsed_s;
  for (const auto [year, month] : leaps) {
    const std::int64_t leap_s = start_of_day_s(year, month, 1);
    if (epoch_s < leap_s && time_s > leap_s) --time_s;
  }
  return time_s;
}

std::int64_t utc_of_gps(std::int64_t gps_s) {
  constexpr int leaps_before_1999 = 13;
  return utc_after(start_of_day_s(1980, 1, 6), gps_s - leaps_before_1999);
}

Instant parse_utc(std::string_view text) {
  std::string_view rest = trimmed(text);
  if (rest.ends_with('Z')) rest.remove_suffix(1);
  const auto take = [&](std::string_view marks, int most) {
    int number = -1;
    const char* end = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr;
    rest.remove_prefix(end - rest.data());
    if (rest.empty() || marks.find(rest.front()) == marks.npos || number > most) return -1;
    rest.remove_prefix(1);
    return number;
  };
  const int year = take("-/", 2999);
  const int month = take("-/", 12);
  const int day = take("-T ", 31);
  const int hour = take(":", 23);
  const int minute = take(":", 59);
  const double second = parse_number(rest).value_or(-1);
  if (year < 1900 || month < 1 || day < 1 || hour < 0 || minute < 0 || second < 0 || second >= 61 ||
      !date_of(year, month, day).ok()) {
    throw UsageError(
        fmt::format("'{}' is not a time such as 2022-01-17T06:17:50.5", printable(text)));
  }
  return {start_of_day_s(year, month, day) + 3600 * hour + 60 * minute, second};
}

}  // namespace uvsplat
