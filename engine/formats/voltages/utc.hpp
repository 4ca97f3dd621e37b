#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace uvsplat {

/// A time in UTC. One double would hold a Modified Julian Date to a microsecond only.
struct Instant {
  std::int64_t whole_s = 0;  ///< Modified Julian Date in seconds.
  double later_s = 0;

  double mjd_s() const { return static_cast<double>(whole_s) + later_s; }
  double since(const Instant& other) const {
    return static_cast<double>(whole_s - other.whole_s) + (later_s - other.later_s);
  }
};

/// Midnight, as a Modified Julian Date in seconds.
std::int64_t start_of_day_s(int year, int month, int day);

/// The time in UTC once so many seconds have passed, leap seconds among them.
std::int64_t utc_after(std::int64_t epoch_s, std::int64_t elapsed_s);
std::int64_t utc_of_gps(std::int64_t gps_s);

/// Reads such as 2022-01-17T06:17:50.998, with a T, a dash or a space. Throws UsageError.
Instant parse_utc(std::string_view text);

}  // namespace uvsplat
