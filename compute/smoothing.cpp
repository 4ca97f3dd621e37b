#include "compute/smoothing.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "compute/fftw_plan.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// So that the Gaussian does not wrap round, unless it is far wider than the image.
int padded_side(int side, double variance) {
  constexpr double reach_in_sigmas = 5;
  int length = side + static_cast<int>(std::min(reach_in_sigmas * std::sqrt(variance), 3.0 * side));
  // Small images would otherwise be padded by a quarter.
  const auto is_quick = [](int candidate) {
    return cpu::is_fftw_length(candidate) ||
           (candidate % 9 == 0 && cpu::is_fftw_length(candidate / 9));
  };
  while (!is_quick(++length)) continue;
  return length;
}

}  // namespace

HostImage smoothed(const HostImage& image, const Covariance& gaussian, double factor) {
  const ImageGeometry& geometry = image.geometry;
  const int width = padded_side(geometry.width, gaussian.xx);
  const int height = padded_side(geometry.height, gaussian.yy);
  const std::size_t columns = width / 2 + 1;
  BulkVector<std::complex<float>> rows(columns * height, 0.0F);
  const auto pixels_of = [&](int y) { return reinterpret_cast<float*>(&rows[y * columns]); };
  const cpu::RealPlaneTransform transform(width, height, rows.data());
  for (int y = 0; y < geometry.height; ++y)
    std::copy_n(&image.pixels[std::size_t{1} * y * geometry.width], geometry.width, pixels_of(y));
  transform.forward();
  const auto scale = static_cast<float>(factor / width / height);
  for (int y = 0; y < height; ++y) {
    const double v = 2 * pi * (y <= height / 2 ? y : y - height) / height;
    for (std::size_t x = 0; x < columns; ++x) {
      const double u = 2 * pi * static_cast<double>(x) / width;
      const double exponent = (gaussian.xx * u * u + gaussian.yy * v * v) / 2 + gaussian.xy * u * v;
      constexpr double negligible = 20;
      rows[y * columns + x] *=
          exponent < negligible ? scale * std::exp(static_cast<float>(-exponent)) : 0;
    }
  }
  transform.backward();
  HostImage result(geometry);
  for (int y = 0; y < geometry.height; ++y)
    std::copy_n(pixels_of(y), geometry.width, &result.at(0, y));
  zero_beyond_horizon(result);
  return result;
}

}  // namespace uvsplat
