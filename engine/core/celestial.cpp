#include "engine/core/celestial.hpp"

#include <cmath>
#include <optional>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

double along(const DirectionCosines& axis, const Uvw& baseline) {
  return axis.l * baseline.u + axis.m * baseline.v + axis.n * baseline.w;
}

/// Three numbers, such as 12h30m49.4s, in units of the first.
std::optional<double> parse_sexagesimal(std::string_view typed, char letter) {
  const std::string text = lower_case(trimmed(typed));
  std::string_view rest = text;
  const double sign = rest.starts_with('-') ? -1 : 1;
  if (rest.starts_with('-') || rest.starts_with('+')) rest.remove_prefix(1);
  const auto take_whole = [&](char mark) -> std::optional<double> {
    const std::size_t end = rest.find_first_not_of("0123456789");
    if (end == 0 || end == rest.npos ||
        (rest[end] != mark && rest[end] != ':' && (rest[end] != '.' || letter != 'd')))
      return {};
    const auto number = parse_number(rest.substr(0, end));
    rest.remove_prefix(end + 1);
    return number;
  };
  const auto whole = take_whole(letter);
  if (!whole) return {};
  const auto minutes = take_whole('m');
  if (rest.ends_with('s')) rest.remove_suffix(1);
  const auto seconds = rest.empty() ? 0 : parse_number(rest);
  if (!minutes || !seconds || *minutes >= 60 || *seconds < 0 || *seconds > 60) return {};
  return sign * (*whole + *minutes / 60 + *seconds / 3600);
}

double parse_coordinate_rad(std::string_view text, char letter, double max_rad,
                            std::string_view kind) {
  try {
    const auto sexagesimal = parse_sexagesimal(text, letter);
    const double radians =
        sexagesimal ? *sexagesimal * (letter == 'h' ? 15 : 1) * degree_rad : parse_angle_rad(text);
    if (std::abs(radians) <= max_rad * (1 + 1e-15)) return radians;
  } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): the message below says more.
  }
  throw UsageError(fmt::format("'{}' is not a {}", printable(text), kind));
}

}  // namespace

DirectionCosines cosines_of(const SkyDirection& direction, const SkyDirection& centre) {
  // In terms of the differences, which keeps the digits of microarcsecond offsets.
  const double east = direction.ra_rad - centre.ra_rad;
  const double north = direction.dec_rad - centre.dec_rad;
  const double sag = 2 * std::pow(std::sin(east / 2), 2) * std::cos(direction.dec_rad);
  return {std::cos(direction.dec_rad) * std::sin(east),
          std::sin(north) + sag * std::sin(centre.dec_rad),
          std::cos(north) - sag * std::cos(centre.dec_rad)};
}

SkyDirection direction_at(double l, double m, const SkyDirection& centre) {
  const double n = std::sqrt(std::max(1 - l * l - m * m, 0.0));
  const double towards_meridian = n * std::cos(centre.dec_rad) - m * std::sin(centre.dec_rad);
  const double towards_pole = n * std::sin(centre.dec_rad) + m * std::cos(centre.dec_rad);
  SkyDirection direction = centre;
  const double ra = centre.ra_rad + std::atan2(l, towards_meridian);
  direction.ra_rad = ra - 2 * pi * std::floor(ra / (2 * pi));
  direction.dec_rad = std::atan2(towards_pole, std::hypot(l, towards_meridian));
  return direction;
}

double separation_rad(const SkyDirection& a, const SkyDirection& b) {
  const auto [l, m, n] = cosines_of(a, b);
  return std::atan2(std::hypot(l, m), n);
}

SkyDirection mean_direction(std::span<const SkyDirection> directions) {
  DirectionCosines sum{0, 0, 0};
  for (const SkyDirection& direction : directions) {
    const auto [l, m, n] = cosines_of(direction, directions.front());
    sum = {sum.l + l, sum.m + m, sum.n + n};
  }
  const double length = std::hypot(sum.l, sum.m, sum.n);
  return direction_at(sum.l / length, sum.m / length, directions.front());
}

bool same_frame(const SkyDirection& a, const SkyDirection& b) {
  const auto is_j2000 = [](const SkyDirection& direction) {
    return direction.frame == "ICRS" || (direction.frame == "FK5" && direction.equinox == 2000);
  };
  if (is_j2000(a) && is_j2000(b)) return true;
  const bool dated = a.date_s > 0 && b.date_s > 0;
  return a.frame == b.frame && a.equinox == b.equinox &&
         (!dated || std::abs(a.date_s - b.date_s) < day_s);
}

double parse_right_ascension_rad(std::string_view text) {
  return parse_coordinate_rad(text, 'h', 2 * pi, "right ascension such as 12h30m49.4s or 187.7deg");
}

double parse_declination_rad(std::string_view text) {
  return parse_coordinate_rad(text, 'd', pi / 2, "declination such as -12d23m28s or -12.39deg");
}

Rephasing::Rephasing(const SkyDirection& from, const SkyDirection& to, double v_axis_rad)
    : axes_{cosines_of({to.ra_rad + pi / 2, 0}, from),
            cosines_of({to.ra_rad, to.dec_rad + pi / 2}, from), cosines_of(to, from)},
      n_less_1_(-2 * std::pow(std::sin(separation_rad(to, from) / 2), 2)) {
  const double cosine = std::cos(v_axis_rad);
  const double sine = std::sin(v_axis_rad);
  for (DirectionCosines& axis : axes_)
    axis = {cosine * axis.l - sine * axis.m, sine * axis.l + cosine * axis.m, axis.n};
}

Uvw Rephasing::turned(const Uvw& baseline) const {
  return {along(axes_[0], baseline), along(axes_[1], baseline), along(axes_[2], baseline)};
}

double Rephasing::path_m(const Uvw& baseline_m) const {
  return along({axes_[2].l, axes_[2].m, n_less_1_}, baseline_m);
}

}  // namespace uvsplat
