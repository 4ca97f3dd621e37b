#include "engine/plot/sky_axes.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/units.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "engine/plot/ticks.hpp"

namespace uvsplat {
namespace {

/// In seconds, of time or of arc.
double sexagesimal_step(double span, double max_ticks) {
  if (span / max_ticks <= 10) return round_step(span, max_ticks);
  for (const double unit : {1, 60, 3600}) {
    for (const double count : {1, 2, 5, 10, 15, 30}) {
      if (unit * count >= span / max_ticks) return unit * count;
    }
  }
  return 30 * 3600;
}

}  // namespace

std::optional<SkyDirection> direction_at(const SkyDirection& centre, Point offset) {
  const double r_squared = offset.x * offset.x + offset.y * offset.y;
  if (r_squared >= 1) return {};
  const double n = std::sqrt(1 - r_squared);
  const double north = offset.y * std::cos(centre.dec_rad) + n * std::sin(centre.dec_rad);
  const double outwards = n * std::cos(centre.dec_rad) - offset.y * std::sin(centre.dec_rad);
  SkyDirection direction = centre;
  direction.ra_rad += std::atan2(offset.x, outwards);
  direction.dec_rad = std::atan2(north, std::hypot(offset.x, outwards));
  return direction;
}

std::vector<AxisTick> sky_ticks(const SkyDirection& centre, SkyAxis axis, Point from, Point to,
                                double max_ticks) {
  if (!direction_at(centre, from) || !direction_at(centre, to)) return {};
  const bool is_ra = axis == SkyAxis::right_ascension;
  const double second_rad = is_ra ? 15 * arcsec_rad : arcsec_rad;
  const auto seconds_at = [&](double place) {
    const SkyDirection direction =
        *direction_at(centre, {std::lerp(from.x, to.x, place), std::lerp(from.y, to.y, place)});
    return (is_ra ? direction.ra_rad : direction.dec_rad) / second_rad;
  };
  const double first = seconds_at(0);
  const double middle = seconds_at(0.5);
  const double last = seconds_at(1);
  const double evenness = (middle - first) / (last - first);
  if (first == last || std::abs(evenness - 0.5) >= 0.25) return {};

  const double step = sexagesimal_step(std::abs(last - first), max_ticks);
  const int decimals = static_cast<int>(std::max(0.0, std::ceil(-std::log10(step) - 1e-9)));
  if (decimals > 9) return {};
  std::vector<AxisTick> ticks;
  for (const double value : multiples_between(std::min(first, last), std::max(first, last), step)) {
    double before = 0;
    double after = 1;
    for (int halving = 0; halving < 20; ++halving) {
      const double place = (before + after) / 2;
      ((seconds_at(place) < value) == (first < last) ? before : after) = place;
    }
    ticks.push_back({before, is_ra ? format_right_ascension(value * second_rad, decimals)
                                   : format_declination(value * second_rad, decimals)});
  }
  return ticks;
}

}  // namespace uvsplat
