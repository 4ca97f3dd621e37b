#include <cmath>

#include "engine/core/units.hpp"
#include "engine/sky/simulator/sky.hpp"

namespace uvsplat {

// docs/reference/simulator.md gives these numbers, so that a user can check a cube against them.
std::vector<LineComponent> rotating_disc() {
  constexpr double integral_jy_m_s = 30e3;
  constexpr double systemic_m_s = 40e3;
  constexpr double rotation_m_s = 80e3;
  constexpr double dispersion_m_s = 8e3;
  constexpr double inclination_rad = 50 * degree_rad;
  constexpr double receding_angle_rad = 60 * degree_rad;
  constexpr double scale_length_rad = 80 * arcsec_rad;
  constexpr double turnover_rad = 60 * arcsec_rad;
  constexpr double spacing_rad = 20 * arcsec_rad;
  constexpr double cloud_width_rad = 30 * arcsec_rad;
  constexpr int reach = 10;

  std::vector<LineComponent> clouds;
  double total = 0;
  for (int along = -reach; along <= reach; ++along) {
    for (int across = -reach; across <= reach; ++across) {
      if (along * along + across * across > reach * reach) continue;
      const double radius_rad = spacing_rad * std::hypot(along, across);
      const double major = spacing_rad * along;
      const double minor = spacing_rad * across * std::cos(inclination_rad);
      const double speed_m_s = rotation_m_s * std::tanh(radius_rad / turnover_rad);
      const double away = along == 0 ? 0 : major / radius_rad * std::sin(inclination_rad);
      const SkyComponent source{
          .l = major * std::sin(receding_angle_rad) + minor * std::cos(receding_angle_rad),
          .m = major * std::cos(receding_angle_rad) - minor * std::sin(receding_angle_rad),
          .flux_jy = std::exp(-radius_rad / scale_length_rad),
          .shape = {cloud_width_rad, cloud_width_rad}};
      clouds.push_back({source, systemic_m_s + away * speed_m_s, dispersion_m_s});
      total += source.flux_jy;
    }
  }
  for (LineComponent& cloud : clouds) cloud.source.flux_jy *= integral_jy_m_s / total;
  return clouds;
}

}  // namespace uvsplat
