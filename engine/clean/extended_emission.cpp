#include "engine/clean/extended_emission.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

constexpr double min_gain_over_point = 4;
constexpr double min_extended_sigma = 7;
/// Below this share of a point's response, the array has all but resolved a Gaussian out.
constexpr double min_response = 2e-3;

/// The sums of squares of `side` pixels, with one square's middle at the image's centre pixel.
HostImage binned(const HostImage& image, int side) {
  const ImageGeometry& fine = image.geometry;
  const int left = (fine.centre_x() - side / 2) % side;
  const int bottom = (fine.centre_y() - side / 2) % side;
  HostImage sums(
      {(fine.width - left) / side, (fine.height - bottom) / side, fine.scale_rad * side});
  parallel_blocks(sums.geometry.height, 8, [&](int first, int end) {
    for (int y = first * side; y < end * side; ++y) {
      const float* pixel = &image.pixels[std::size_t{1} * (bottom + y) * fine.width + left];
      for (int x = 0; x < sums.geometry.width; ++x, pixel += side)
        sums.at(x, y / side) += std::reduce(pixel, pixel + side);
    }
  });
  return sums;
}

/// They add up to one.
std::vector<float> gaussian_taps(double fwhm) {
  const int reach = static_cast<int>(std::ceil(1.2 * fwhm));
  std::vector<float> taps(2 * reach + 1);
  for (int i = -reach; i <= reach; ++i)
    taps[i + reach] = static_cast<float>(std::exp2(-4 * std::pow(i / fwhm, 2)));
  const float sum = std::reduce(taps.begin(), taps.end());
  for (float& tap : taps) tap /= sum;
  return taps;
}

/// Away from the edges.
double smoothed_maximum(const HostImage& image, std::span<const float> taps) {
  const int width = image.geometry.width;
  const auto count = static_cast<int>(taps.size());
  float maximum = 0;
  std::vector<float> columns(width);
  for (int y = 0; y + count <= image.geometry.height; ++y) {
    std::ranges::fill(columns, 0.0F);
    for (int j = 0; j < count; ++j) {
      for (int x = 0; x < width; ++x) columns[x] += taps[j] * image.at(x, y + j);
    }
    for (int x = 0; x + count <= width; ++x)
      maximum = std::max(maximum, std::inner_product(taps.begin(), taps.end(), &columns[x], 0.0F));
  }
  return maximum;
}

double smoothed_centre(const HostImage& image, std::span<const float> taps) {
  const auto count = static_cast<int>(taps.size());
  const int left = image.geometry.centre_x() - count / 2;
  const int bottom = image.geometry.centre_y() - count / 2;
  double sum = 0;
  for (int j = 0; j < count; ++j) {
    for (int i = 0; i < count; ++i) sum += taps[j] * taps[i] * image.at(left + i, bottom + j);
  }
  return sum;
}

}  // namespace

bool has_extended_emission(const HostImage& residual, const HostImage& psf, double beam_pixels,
                           double noise_jy) {
  constexpr double bins_across = 3;
  const double peak_jy = std::ranges::max(residual.pixels);
  const int shorter_side = std::min(psf.geometry.width, psf.geometry.height);
  for (const double beams : {3, 6, 12}) {
    const int side = std::max(1, static_cast<int>(beams * beam_pixels / bins_across));
    // The PSF is smoothed twice: by the source, and by the filter.
    const std::vector<float> twice = gaussian_taps(std::numbers::sqrt2 * bins_across * side);
    if (std::ssize(twice) >= shorter_side) break;
    const double response = smoothed_centre(psf, twice);
    if (response < min_response) break;
    const double mean_jy =
        smoothed_maximum(binned(residual, side), gaussian_taps(bins_across)) / (side * side);
    const double matched_jy = mean_jy / std::sqrt(response);
    if (matched_jy > min_extended_sigma * noise_jy &&
        matched_jy > std::sqrt(min_gain_over_point) * peak_jy)
      return true;
  }
  return false;
}

}  // namespace uvsplat
