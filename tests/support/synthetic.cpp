#include "tests/support/synthetic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace uvsplat::test {
namespace {

constexpr double light_speed = 299792458.0;

/// exp(2πi (ul + vm + w(n − 1))), and zero off the sky.
std::complex<double> fringe(const Uvw& uvw, const ImageGeometry& geometry, Pixel pixel) {
  const int centre_x = geometry.width / 2;
  const int centre_y = geometry.height / 2;
  const double l = (centre_x - pixel.x) * geometry.scale_rad;
  const double m = (pixel.y - centre_y) * geometry.scale_rad;
  const double r2 = l * l + m * m;
  if (r2 >= 1) return 0;
  const double turns = uvw.u * l + uvw.v * m - uvw.w * r2 / (1 + std::sqrt(1 - r2));
  return std::polar(1.0, 2 * std::numbers::pi * turns);
}

}  // namespace

SampleChunk random_samples(const RandomSamples& shape) {
  std::mt19937 random(shape.seed);
  std::uniform_real_distribution even(-1.0, 1.0);
  std::normal_distribution<float> normal;
  SampleChunk chunk;
  for (int i = 0; i < shape.channels; ++i) {
    chunk.frequency_hz.push_back(light_speed * (1 - 0.05 * i / shape.channels));
  }
  chunk.resize_rows(shape.rows);
  for (Uvw& uvw : chunk.uvw_m) {
    uvw = {shape.max_u * even(random), shape.max_v * even(random), shape.max_w * even(random)};
  }
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    const bool dropped = even(random) > 0.8;
    chunk.weight[i] = dropped ? 0 : static_cast<float>(1.5 + even(random));
    chunk.value[i] = dropped ? Complex{} : Complex{normal(random), normal(random)};
  }
  return chunk;
}

SampleChunk samples_at(const std::vector<Uvw>& places) {
  SampleChunk chunk = random_samples({.rows = static_cast<int>(places.size()), .channels = 1});
  chunk.uvw_m = places;
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    if (chunk.weight[i] == 0) chunk.value[i] = {1, -1};
    chunk.weight[i] = 1;
  }
  return chunk;
}

SampleSet in_chunks(const SampleChunk& whole, std::size_t rows) {
  SampleSet chunks;
  for (std::size_t first = 0; first < whole.rows(); first += rows) {
    SampleChunk& chunk = chunks.emplace_back(SampleChunk{whole.frequency_hz});
    chunk.resize_rows(std::min(rows, whole.rows() - first));
    std::copy_n(&whole.uvw_m[first], chunk.rows(), chunk.uvw_m.begin());
    std::copy_n(&whole.value[first * whole.channels()], chunk.size(), chunk.value.begin());
    std::copy_n(&whole.weight[first * whole.channels()], chunk.size(), chunk.weight.begin());
  }
  return chunks;
}

std::vector<Pixel> pixels_to_check(const ImageGeometry& geometry) {
  const int right = geometry.width - 1;
  const int top = geometry.height - 1;
  std::vector<Pixel> pixels;
  if (geometry.pixels() <= 5000) {
    for (int y = 0; y <= top; ++y) {
      for (int x = 0; x <= right; ++x) pixels.push_back({x, y});
    }
    return pixels;
  }
  pixels = {{0, 0}, {right, 0}, {0, top}, {right, top}, {geometry.width / 2, geometry.height / 2}};
  std::mt19937 random(7);
  while (pixels.size() < 300) {
    pixels.push_back({std::uniform_int_distribution(0, right)(random),
                      std::uniform_int_distribution(0, top)(random)});
  }
  return pixels;
}

double direct_dirty(const SampleSet& samples, const ImageGeometry& geometry, Pixel pixel) {
  double sum = 0;
  double weight = 0;
  for (const SampleChunk& chunk : samples) {
    for_each_sample(chunk, [&](std::size_t i, const Uvw& uvw) {
      const std::complex<double> value = chunk.value[i];
      sum += chunk.weight[i] * (value * std::conj(fringe(uvw, geometry, pixel))).real();
      weight += chunk.weight[i];
    });
  }
  return sum / weight;
}

double dirty_error(const HostImage& image, const SampleSet& samples) {
  double difference = 0;
  double norm = 0;
  for (const Pixel pixel : pixels_to_check(image.geometry)) {
    const double exact = direct_dirty(samples, image.geometry, pixel);
    difference += std::pow(
        image.exact(static_cast<std::size_t>(pixel.y) * image.geometry.width + pixel.x) - exact, 2);
    norm += exact * exact;
  }
  return std::sqrt(difference / norm);
}

double prediction_error(const std::vector<BulkVector<Complex>>& prediction, const HostImage& model,
                        const SampleSet& samples) {
  std::vector<Pixel> sources;
  for (int y = 0; y < model.geometry.height; ++y) {
    for (int x = 0; x < model.geometry.width; ++x) {
      if (model.at(x, y) != 0) sources.push_back({x, y});
    }
  }
  double difference = 0;
  double norm = 0;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    for_each_sample(samples[c], [&](std::size_t i, const Uvw& uvw) {
      std::complex<double> exact = 0;
      for (const Pixel pixel : sources) {
        exact +=
            static_cast<double>(model.at(pixel.x, pixel.y)) * fringe(uvw, model.geometry, pixel);
      }
      difference += std::norm(std::complex<double>(prediction.at(c).at(i)) - exact);
      norm += std::norm(exact);
    });
  }
  return std::sqrt(difference / norm);
}

}  // namespace uvsplat::test
