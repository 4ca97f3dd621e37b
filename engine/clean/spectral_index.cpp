#include "engine/clean/spectral_index.hpp"

#include <cmath>
#include <limits>

namespace uvsplat {

double faintest_with_index(const HostImage& residual) {
  double squares = 0;
  for (const double pixel : residual.pixels) squares += pixel * pixel;
  return 5 * std::sqrt(squares / static_cast<double>(residual.pixels.size()));
}

HostImage spectral_index(const HostImage& intensity, const HostImage& slope, double faintest_jy) {
  HostImage index(intensity.geometry);
  for (std::size_t i = 0; i < index.pixels.size(); ++i) {
    const bool bright = std::abs(intensity.pixels[i]) > faintest_jy;
    index.pixels[i] =
        bright ? slope.pixels[i] / intensity.pixels[i] : std::numeric_limits<float>::quiet_NaN();
  }
  return index;
}

}  // namespace uvsplat
