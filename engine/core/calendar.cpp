#include "engine/core/calendar.hpp"

#include <chrono>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"

namespace uvsplat {

double earth_rotation_rad(double time_s) {
  constexpr double turns_at_j2000 = 0.7790572732640;
  const double turns = turns_at_j2000 + earth_turns_per_day * (time_s - j2000_s) / day_s;
  return 2 * pi * (turns - std::floor(turns));
}

std::string iso_time(double mjd_s) {
  using namespace std::chrono;
  const bool is_date = mjd_s > 0 && mjd_s < 1e6 * day_s;
  if (!is_date) return {};
  const auto time = sys_days(year(1858) / 11 / 17) + milliseconds(std::llround(mjd_s * 1e3));
  const year_month_day date(floor<days>(time));
  const hh_mm_ss clock(time - floor<days>(time));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count(),
                     clock.subseconds().count());
}

std::string iso_date(double mjd_s) {
  return iso_time(mjd_s).substr(0, 10);
}

}  // namespace uvsplat
