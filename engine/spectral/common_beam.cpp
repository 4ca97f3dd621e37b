#include "engine/spectral/common_beam.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr double squared_fwhm_in_variances = 8 * std::numbers::ln2;
/// So that a beam which a header has rounded still holds the others.
constexpr double rounding_margin = 1e-6;

/// With negative variances taken for zero.
Beam beam_with(const Covariance& moments, double scale_rad) {
  const double mean = (moments.xx + moments.yy) / 2;
  const double spread = std::hypot((moments.xx - moments.yy) / 2, moments.xy);
  const auto width_rad = [&](double variance) {
    return scale_rad * std::sqrt(squared_fwhm_in_variances * std::max(variance, 0.0));
  };
  const double angle = std::atan2(-2 * moments.xy, moments.yy - moments.xx) / 2;
  return {width_rad(mean + spread), width_rad(mean - spread), std::fmod(angle + pi, pi)};
}

/// Where a function with one valley is least, within ±`reach`, by golden sections.
template <class Function>
double least_within(double reach, const Function& function) {
  constexpr int steps = 48;
  constexpr double ratio = std::numbers::phi - 1;
  double near_end = -reach;
  double far_end = reach;
  double best = std::lerp(near_end, far_end, 1 - ratio);
  double least = function(best);
  for (int step = 0; step < steps; ++step) {
    const double other = std::lerp(near_end, far_end, ratio);
    if (const double value = function(other); value < least) {
      near_end = std::exchange(best, other);
      least = value;
    } else {
      far_end = std::exchange(near_end, other);
    }
  }
  return best;
}

/// The root of the determinant of the least covariance that holds all the beams, among those whose
/// inverse goes as ((1 + a, b), (b, 1 − a)). Over the unit disc of a and b, it has one valley.
double size_to_hold(std::span<const Covariance> beams, double a, double b) {
  const double flatness = 1 - a * a - b * b;
  double largest = 0;
  for (const auto& [xx, xy, yy] : beams) {
    const double half_trace = ((1 + a) * xx + (1 - a) * yy) / 2 + b * xy;
    const double determinant = flatness * (xx * yy - xy * xy);
    largest = std::max(
        largest, half_trace + std::sqrt(std::max(half_trace * half_trace - determinant, 0.0)));
  }
  return largest / std::sqrt(flatness);
}

}  // namespace

// North is +y and east is −x, so the major axis points along (−sin, cos) of the position angle.
Covariance covariance_of(const Beam& beam, double scale_rad) {
  const double along = std::pow(beam.major_rad / scale_rad, 2) / squared_fwhm_in_variances;
  const double across = std::pow(beam.minor_rad / scale_rad, 2) / squared_fwhm_in_variances;
  const double sine = std::sin(beam.position_angle_rad);
  const double cosine = std::cos(beam.position_angle_rad);
  return {along * sine * sine + across * cosine * cosine, (across - along) * sine * cosine,
          along * cosine * cosine + across * sine * sine};
}

Covariance smoothing_between(const Beam& own, const Beam& wanted, double scale_rad) {
  const Covariance from = covariance_of(own, scale_rad);
  const Covariance to = covariance_of(wanted, scale_rad);
  return covariance_of(beam_with({to.xx - from.xx, to.xy - from.xy, to.yy - from.yy}, 1), 1);
}

Beam common_beam(std::span<const Beam> beams) {
  if (std::ranges::count(beams, beams.front()) == std::ssize(beams)) return beams.front();
  const double scale_rad = beams.front().major_rad;
  std::vector<Covariance> all(beams.size());
  std::ranges::transform(beams, all.begin(),
                         [&](const Beam& beam) { return covariance_of(beam, scale_rad); });
  const auto best_b = [&](double a) {
    return least_within(std::sqrt(1 - a * a), [&](double b) { return size_to_hold(all, a, b); });
  };
  const double a = least_within(1, [&](double own) { return size_to_hold(all, own, best_b(own)); });
  const double b = best_b(a);
  const double factor =
      (1 + rounding_margin) * size_to_hold(all, a, b) / std::sqrt(1 - a * a - b * b);
  return beam_with({factor * (1 - a), -factor * b, factor * (1 + a)}, scale_rad);
}

double solid_angle_sr(const Beam& beam) {
  return 2 * pi * beam.major_rad * beam.minor_rad / squared_fwhm_in_variances;
}

double kelvin_per_jansky(double solid_angle_sr, double frequency_hz) {
  constexpr double boltzmann_jy_m2_per_k = 1380.649;
  return std::pow(light_speed_m_s / frequency_hz, 2) / (2 * boltzmann_jy_m2_per_k * solid_angle_sr);
}

}  // namespace uvsplat
