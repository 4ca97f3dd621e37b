#include "engine/clean/linear_polarisation.hpp"

#include <algorithm>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr double min_polarised_sigma = 5;

}  // namespace

double LinearPolarisation::intensity_at(std::size_t pixel) const {
  const double q = q_.pixels[pixel];
  const double u = u_.pixels[pixel];
  return std::sqrt(std::max(q * q + u * u - noise_jy_ * noise_jy_, 0.0));
}

template <class Function>
HostImage LinearPolarisation::map(Function&& value_at) const {
  HostImage image(q_.geometry);
  parallel_blocks(image.pixels.size(), 1 << 16, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) image.pixels[i] = static_cast<float>(value_at(i));
  });
  return image;
}

HostImage LinearPolarisation::intensity() const {
  return map([&](std::size_t i) { return intensity_at(i); });
}

HostImage LinearPolarisation::angle_deg() const {
  return map([&](std::size_t i) {
    const bool is_seen = intensity_at(i) > min_polarised_sigma * noise_jy_;
    return is_seen ? std::atan2(u_.pixels[i], q_.pixels[i]) / (2 * degree_rad) : NAN;
  });
}

HostImage LinearPolarisation::fraction(const HostImage& total, double total_noise_jy) const {
  return map([&](std::size_t i) {
    const bool is_seen = intensity_at(i) > min_polarised_sigma * noise_jy_ &&
                         total.pixels[i] > min_polarised_sigma * total_noise_jy;
    return is_seen ? intensity_at(i) / total.pixels[i] : NAN;
  });
}

}  // namespace uvsplat
