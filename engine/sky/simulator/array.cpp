#include "engine/sky/simulator/array.hpp"

#include <utility>

namespace uvsplat {
namespace {

constexpr double equator_radius_m = 6378137;
constexpr double eccentricity_squared = 0.00669437999014;

Vector3 to_geocentric(const Vector3& local_m, const Site& site) {
  const auto [east, north, up] = local_m;
  const double sine = std::sin(site.latitude_rad);
  const double cosine = std::cos(site.latitude_rad);
  const double normal_m = equator_radius_m / std::sqrt(1 - eccentricity_squared * sine * sine);
  const double outwards = (normal_m + up) * cosine - north * sine;
  return {outwards * std::cos(site.longitude_rad) - east * std::sin(site.longitude_rad),
          outwards * std::sin(site.longitude_rad) + east * std::cos(site.longitude_rad),
          (normal_m * (1 - eccentricity_squared) + up) * sine + north * cosine};
}

Site middle_of(const std::vector<Antenna>& antennas) {
  Vector3 sum{};
  for (const Antenna& antenna : antennas) {
    const Vector3 zenith = zenith_at(antenna.position_m);
    for (int axis = 0; axis < 3; ++axis) sum[axis] += zenith[axis];
  }
  return {std::atan2(sum[2], std::hypot(sum[0], sum[1])), std::atan2(sum[1], sum[0])};
}

}  // namespace

Array place_array(AntennaList list, const Site& site) {
  Array array{.antennas = std::move(list.antennas), .site = site};
  if (list.geocentric) {
    array.site = middle_of(array.antennas);
    return array;
  }
  for (Antenna& antenna : array.antennas)
    antenna.position_m = to_geocentric(antenna.position_m, site);
  return array;
}

Vector3 zenith_at(const Vector3& position_m) {
  const Vector3 normal{position_m[0], position_m[1], position_m[2] / (1 - eccentricity_squared)};
  const double size = length(normal);
  return {normal[0] / size, normal[1] / size, normal[2] / size};
}

}  // namespace uvsplat
