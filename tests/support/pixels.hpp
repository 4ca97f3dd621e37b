#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/run_context.hpp"

namespace uvsplat::test {

/// value_at(x, y) on the sky, and zero off it.
template <class Function>
HostImage image_of(const ImageGeometry& geometry, Function&& value_at) {
  HostImage image(geometry);
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      if (geometry.on_sky(x, y)) image.at(x, y) = static_cast<float>(value_at(x, y));
    }
  }
  return image;
}

inline double sum_of(const HostImage& image) {
  return std::accumulate(image.pixels.begin(), image.pixels.end(), 0.0);
}

/// Infinite if a pixel is NaN.
inline double largest_difference(const HostImage& a, const HostImage& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.pixels.size(); ++i) {
    const double difference = std::abs(a.pixels[i] - b.pixels[i]);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

inline double largest_magnitude(const HostImage& image) {
  return largest_difference(image, HostImage(image.geometry));
}

/// Keeps what a run says.
struct Transcript : Observer {
  void notice(std::string_view message) override { notices.emplace_back(message); }
  void warning(std::string_view message) override { warnings.emplace_back(message); }
  void stage_finished(std::string_view stage, double /*seconds*/) override {
    stages.emplace_back(stage);
  }

  std::vector<std::string> notices;
  std::vector<std::string> warnings;
  std::vector<std::string> stages;
};

}  // namespace uvsplat::test
