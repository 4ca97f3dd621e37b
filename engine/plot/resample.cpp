#include "engine/plot/resample.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// From this zoom on, pixels are drawn as squares: smoothing would only look out of focus.
constexpr int blocky_zoom = 10;

struct Footprint {
  int begin;
  int end;
};

/// The image pixels under a screen pixel, along one axis. Each belongs to some screen pixel.
Footprint footprint(std::int64_t screen, std::int64_t screen_size, std::int64_t image_size) {
  if (image_size < screen_size) {
    const auto nearest = static_cast<int>((2 * screen + 1) * image_size / (2 * screen_size));
    return {nearest, nearest + 1};
  }
  const auto edge = [&](std::int64_t at) {
    return static_cast<int>((at * image_size + screen_size / 2) / screen_size);
  };
  return {edge(screen), edge(screen + 1)};
}

struct Pool {
  float sum = 0;
  float count = 0;
  float lowest = INFINITY;
  float highest = -INFINITY;

  void add(const Pool& other) {
    sum += other.sum;
    count += other.count;
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
  }

  float shown(const ImageLevels& levels) const {
    if (count == 0) return std::numeric_limits<float>::quiet_NaN();
    const double above = highest - levels.median;
    const double below = levels.median - lowest;
    const double limit = significant_sigmas * levels.noise;
    if (above <= limit && below <= limit && std::isfinite(sum)) return sum / count;
    return above >= below ? highest : lowest;
  }
};

void pool_row(const HostImage& image, const ImageLevels& levels, Footprint rows,
              const std::vector<Footprint>& columns, std::span<float> screen) {
  std::vector<float> row(image.geometry.width);
  // The members of each column's pool lie apart, so that this loop vectorises.
  std::vector<float> sums(row.size());
  std::vector<float> counts(row.size());
  std::vector<float> lowest(row.size(), INFINITY);
  std::vector<float> highest(row.size(), -INFINITY);
  for (int y = rows.begin; y < rows.end; ++y) {
    copy_visible_row(image, y, row);
    for (std::size_t x = 0; x < row.size(); ++x) {
      const float value = row[x];
      sums[x] += std::isnan(value) ? 0 : value;
      counts[x] += std::isnan(value) ? 0.0F : 1.0F;
      lowest[x] = std::min(lowest[x], value);
      highest[x] = std::max(highest[x], value);
    }
  }
  for (std::size_t i = 0; i < screen.size(); ++i) {
    Pool pool;
    for (int x = columns[i].begin; x < columns[i].end; ++x)
      pool.add({sums[x], counts[x], lowest[x], highest[x]});
    screen[i] = pool.shown(levels);
  }
}

struct Neighbours {
  int first;
  int second;
  float fraction;
};

Neighbours neighbours(int screen, int screen_size, int image_size) {
  const double place =
      std::clamp((screen + 0.5) * image_size / screen_size - 0.5, 0.0, image_size - 1.0);
  const int first = static_cast<int>(place);
  return {first, std::min(first + 1, image_size - 1), static_cast<float>(place - first)};
}

/// Beside a blank pixel the nearer one wins, so that blanks do not grow.
float blend(float first, float second, float fraction) {
  const float mixed = first * (1 - fraction) + second * fraction;
  if (!std::isnan(mixed)) return mixed;
  return fraction < 0.5F ? first : second;
}

void interpolate_row(const HostImage& image, Neighbours rows, std::span<float> screen) {
  const int width = image.geometry.width;
  std::vector<float> row(width);
  std::vector<float> above(width);
  copy_visible_row(image, rows.first, row);
  copy_visible_row(image, rows.second, above);
  for (int x = 0; x < width; ++x) row[x] = blend(row[x], above[x], rows.fraction);
  const int screen_width = static_cast<int>(screen.size());
  for (int i = 0; i < screen_width; ++i) {
    const Neighbours columns = neighbours(i, screen_width, width);
    screen[i] = blend(row[columns.first], row[columns.second], columns.fraction);
  }
}

}  // namespace

std::vector<float> resample_for_display(const HostImage& image, const ImageLevels& levels,
                                        int width, int height) {
  const ImageGeometry& source = image.geometry;
  const bool smooth =
      source.width <= width && source.height <= height && source.width > width / blocky_zoom;
  std::vector<Footprint> columns(width);
  for (int i = 0; i < width; ++i) columns[i] = footprint(i, width, source.width);
  std::vector<float> screen(static_cast<std::size_t>(width) * height);
  parallel_for(height, [&](std::size_t index) {
    const std::span<float> row(&screen[index * width], width);
    const int y = static_cast<int>(index);
    if (smooth) {
      interpolate_row(image, neighbours(y, height, source.height), row);
    } else {
      pool_row(image, levels, footprint(y, height, source.height), columns, row);
    }
  });
  return screen;
}

}  // namespace uvsplat
