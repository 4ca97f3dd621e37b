#include "engine/visibilities/verify.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

struct Pixel {
  int x;
  int y;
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
  std::mt19937 random(0);
  while (pixels.size() < wanted) {
    const Pixel pixel{along(geometry.centre_x(), right)(random),
                      along(geometry.centre_y(), top)(random)};
    if (geometry.on_sky(pixel.x, pixel.y)) pixels.push_back(pixel);
  }
  return pixels;
}

double direct_sum(const SampleChunk& chunk, double l, double m) {
  const double n = n_minus_1(l * l + m * m);
  double sum = 0;
  for_each_sample(chunk, [&](std::size_t i, const Uvw& uvw) {
    const Complex fringe = phasor(-(uvw.u * l + uvw.v * m + uvw.w * n));
    sum += static_cast<double>(chunk.weight[i]) * product(chunk.value[i], fringe).real();
  });
  return sum;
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
      sums[i] +=
          direct_sum(samples[done], dirty.geometry.l(pixels[i].x), dirty.geometry.m(pixels[i].y));
    });
    context.progress("verifying",
                     static_cast<double>(done + 1) / static_cast<double>(samples.size()));
  }
  const double weight = total_weight(samples);
  double difference = 0;
  double norm = 0;
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    difference += std::pow(dirty.at(pixels[i].x, pixels[i].y) - sums[i] / weight, 2);
    norm += std::pow(sums[i] / weight, 2);
  }
  return {static_cast<int>(pixels.size()), difference == 0 ? 0 : std::sqrt(difference / norm)};
}

}  // namespace uvsplat
