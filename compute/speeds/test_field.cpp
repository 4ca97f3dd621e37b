#include "compute/speeds/test_field.hpp"

#include <algorithm>
#include <random>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {

ImageGeometry TestField::geometry() const {
  constexpr double field_rad = 0.05;
  return {width, height, field_rad / std::max(width, height)};
}

SampleSet TestField::observe(std::uint32_t seed) const {
  constexpr std::size_t channels = 16;
  constexpr std::size_t steps = 32;
  constexpr std::size_t chunk_rows = 4096;
  const ImageGeometry image = geometry();
  const double max_w = w_turns / -n_minus_1(image.r_squared(0, 0));
  const std::size_t baselines = samples / channels / steps;
  SampleSet chunks((baselines * steps - 1) / chunk_rows + 1);
  parallel_blocks(baselines * steps, chunk_rows, [&](std::size_t first, std::size_t end) {
    SampleChunk& chunk = chunks[first / chunk_rows];
    for (std::size_t i = 0; i < channels; ++i)
      chunk.frequency_hz.push_back(light_speed_m_s *
                                   (0.9 + 0.1 * static_cast<double>(i) / channels));
    chunk.resize_rows(end - first);
    for (std::size_t row = first; row < end; ++row) {
      const auto baseline = static_cast<int>(row % baselines);
      const auto step = static_cast<int>(row / baselines);
      // A spiral with the golden angle, which turns as the Earth does.
      const double length = std::pow((baseline + 1.0) / static_cast<double>(baselines), 2);
      const double angle = 2.39996 * baseline + 0.02 * step;
      const double radius = 0.8 * image.uv_limit() * length;
      chunk.uvw_m[row - first] = {radius * std::cos(angle), radius * std::sin(angle),
                                  max_w * length * std::sin(angle + baseline)};
      chunk.time_s[row - first] = 300.0 * step;
      chunk.antenna1[row - first] = baseline / 64;
      chunk.antenna2[row - first] = 64 + baseline % 64;
    }
    std::mt19937 random(seed + first);
    std::uniform_real_distribution<float> noise(-1, 1);
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      chunk.value[i] = {noise(random), noise(random)};
      chunk.weight[i] = static_cast<float>(1 + i % 3);
    }
  });
  return chunks;
}

}  // namespace uvsplat
