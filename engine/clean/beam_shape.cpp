#include "engine/clean/beam_shape.hpp"

#include <limits>
#include <numbers>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// Along an axis, the exponent is this times (offset / full width at half maximum)².
constexpr double exponent_at_full_width = 4 * std::numbers::ln2;

}  // namespace

// North is +y and east is −x, so the major axis points along (−sin, cos) of the position angle.

BeamShape shape_of(const Beam& beam, double scale_rad) {
  const double along = exponent_at_full_width * std::pow(scale_rad / beam.major_rad, 2);
  const double across = exponent_at_full_width * std::pow(scale_rad / beam.minor_rad, 2);
  const double sine = std::sin(beam.position_angle_rad);
  const double cosine = std::cos(beam.position_angle_rad);
  return {.xx = along * sine * sine + across * cosine * cosine,
          .xy = (across - along) * sine * cosine,
          .yy = along * cosine * cosine + across * sine * sine};
}

Beam beam_of(const BeamShape& shape, double scale_rad) {
  const auto width_rad = [&](double curvature) {
    return curvature > 0 ? scale_rad * std::sqrt(exponent_at_full_width / curvature)
                         : std::numeric_limits<double>::infinity();
  };
  const double mean = (shape.xx + shape.yy) / 2;
  const double spread = std::hypot((shape.xx - shape.yy) / 2, shape.xy);
  const double angle = std::atan2(2 * shape.xy, shape.xx - shape.yy) / 2;
  return {width_rad(mean - spread), width_rad(mean + spread), std::fmod(angle + pi, pi)};
}

}  // namespace uvsplat
