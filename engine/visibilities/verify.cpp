#include "engine/visibilities/verify.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

struct Pixel {
  int x;
  int y;
  double stands_for = 1;  ///< How many of the image's pixels.
};

std::vector<Pixel> choose_pixels(const HostImage& image, std::size_t samples) {
  const ImageGeometry& geometry = image.geometry;
  const auto peak = std::ranges::max_element(image.pixels) - image.pixels.begin();
  const int right = geometry.width - 1;
  const int top = geometry.height - 1;
  std::vector<Pixel> pixels{
      {static_cast<int>(peak % geometry.width), static_cast<int>(peak / geometry.width)},
      {0, 0},
      {right, 0},
      {0, top},
      {right, top}};
  std::erase_if(pixels, [&](const Pixel& pixel) { return !geometry.on_sky(pixel.x, pixel.y); });

  // As many as take a second or so.
  const std::size_t wanted = std::clamp<std::size_t>(500'000'000 / (samples + 1), 60, 400);
  const double sky_radius = 1 / geometry.scale_rad;
  const auto along = [&](int centre, int last) {
    return std::uniform_int_distribution(
        static_cast<int>(std::max(centre - sky_radius, 0.0)),
        static_cast<int>(std::min(centre + sky_radius, 1.0 * last)));
  };
  double sky_pixels = 0;
  for (int y = 0; y <= top; ++y) {
    for (int x = 0; x <= right; ++x) sky_pixels += geometry.on_sky(x, y) ? 1 : 0;
  }
  const double share = sky_pixels / static_cast<double>(wanted - pixels.size());
  std::mt19937 random(0);
  while (pixels.size() < wanted) {
    const Pixel pixel{along(geometry.centre_x(), right)(random),
                      along(geometry.centre_y(), top)(random), share};
    if (geometry.on_sky(pixel.x, pixel.y)) pixels.push_back(pixel);
  }
  return pixels;
}

/// `Real` is the precision of each term.
template <class Real>
double direct_sum(const SampleChunk& chunk, const BulkVector<Complex>& values, double l, double m) {
  const double n = n_minus_1(l * l + m * m);
  const std::vector<double> scales = chunk.inverse_wavelengths();
  // A sum for each channel, so that the inner loop vectorises.
  std::vector<double> sums(scales.size());
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const Uvw& baseline = chunk.uvw_m[row];
    const double path_m = baseline.u * l + baseline.v * m + baseline.w * n;
    const float* weights = &chunk.weight[row * scales.size()];
    const auto* parts = reinterpret_cast<const float*>(&values[row * scales.size()]);
    for (std::size_t i = 0; i < scales.size(); ++i) {
      const auto fringe = phasor<Real>(weights[i] > 0 ? path_m * scales[i] : 0);
      sums[i] += static_cast<double>(weights[i]) *
                 (parts[2 * i] * fringe.real() + parts[2 * i + 1] * fringe.imag());
    }
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace

Verification verify_dirty_image(const HostImage& dirty, const SampleSet& samples,
                                const RunContext& context) {
  std::size_t count = 0;
  for (const SampleChunk& chunk : samples) count += chunk.size();
  const std::vector<Pixel> pixels = choose_pixels(dirty, count);
  std::vector<double> sums(pixels.size());
  for (std::size_t done = 0; done < samples.size(); ++done) {
    parallel_for(pixels.size(), [&](std::size_t i) {
      const SampleChunk& chunk = samples[done];
      const double l = dirty.geometry.l(pixels[i].x);
      const double m = dirty.geometry.m(pixels[i].y);
      const auto sum = dirty.remainders.empty() ? direct_sum<float> : direct_sum<double>;
      sums[i] += sum(chunk, chunk.value, l, m);
      if (!chunk.remainder.empty()) sums[i] += direct_sum<float>(chunk, chunk.remainder, l, m);
    });
    context.progress("verifying",
                     static_cast<double>(done + 1) / static_cast<double>(samples.size()));
  }
  const double weight = total_weight(samples);
  double difference = 0;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    const auto [x, y, stands_for] = pixels[i];
    difference +=
        stands_for * std::pow(dirty.exact(static_cast<std::size_t>(y) * dirty.geometry.width + x) -
                                  sums[i] / weight,
                              2);
  }
  double norm = 0;
  for (const double pixel : dirty.pixels) norm += pixel * pixel;
  return {static_cast<int>(pixels.size()), difference == 0 ? 0 : std::sqrt(difference / norm)};
}

}  // namespace uvsplat
