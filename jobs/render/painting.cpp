#include "jobs/render/painting.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// A Gaussian is cut off at so many deviations, where it is below a float's rounding.
constexpr double reach_in_sigmas = 6;
/// From this deviation in pixels on, plain samples of a Gaussian alias by under 1e-8.
constexpr double well_sampled_sigma = 2;

double sigma_pixels(double width_rad, double scale_rad) {
  return width_rad / scale_rad / std::sqrt(8 * std::numbers::ln2);
}

/// North is +y and east is −x.
Point major_axis(const Beam& shape) {
  return {-std::sin(shape.position_angle_rad), std::cos(shape.position_angle_rad)};
}

/// Of a Gaussian, in square pixels.
struct Covariance {
  double xx = 0;
  double xy = 0;
  double yy = 0;

  void add(const Beam& shape, double scale_rad) {
    const double round = std::pow(sigma_pixels(shape.minor_rad, scale_rad), 2);
    const double line = std::pow(sigma_pixels(shape.major_rad, scale_rad), 2) - round;
    const auto [x, y] = major_axis(shape);
    xx += round + line * x * x;
    xy += line * x * y;
    yy += round + line * y * y;
  }
  double determinant() const { return xx * yy - xy * xy; }
};

IndexRange pixels_near(double place, double reach, IndexRange within) {
  const auto bounded = [&](double pixel) {
    return static_cast<int>(std::clamp<double>(pixel, within.begin, within.end));
  };
  return {bounded(std::ceil(place - reach)), bounded(std::floor(place + reach) + 1)};
}

void add_gaussian(Point place, double peak, const Covariance& spread, IndexRange rows,
                  HostImage& image) {
  rows = pixels_near(place.y, reach_in_sigmas * std::sqrt(spread.yy), rows);
  const double row_variance = spread.determinant() / spread.yy;
  for (int y = rows.begin; y < rows.end; ++y) {
    const double dy = y - place.y;
    const double middle = place.x + dy * spread.xy / spread.yy;
    const IndexRange columns =
        pixels_near(middle, reach_in_sigmas * std::sqrt(row_variance), {0, image.geometry.width});
    for (int x = columns.begin; x < columns.end; ++x) {
      const double exponent = dy * dy / spread.yy + (x - middle) * (x - middle) / row_variance;
      image.at(x, y) += static_cast<float>(peak * std::exp(-exponent / 2));
    }
  }
}

struct Node {
  double offset = 0;
  double share = 1;
};

/// Points on a line that have a Gaussian's transform at every frequency that the pixels hold.
std::vector<Node> gaussian_nodes(double sigma) {
  if (sigma < 1e-4) return {Node()};
  const double step = 1 / (0.75 + 1 / sigma);
  const int count = static_cast<int>(reach_in_sigmas * sigma / step);
  std::vector<Node> nodes;
  for (int i = -count; i <= count; ++i) {
    const double height = std::exp(-std::pow(i * step / sigma, 2) / 2);
    nodes.push_back({i * step, height * step / (sigma * std::sqrt(2 * pi))});
  }
  return nodes;
}

std::vector<double> sinc_taps(double place, std::span<const Node> nodes, int window,
                              IndexRange pixels) {
  std::vector<double> taps(pixels.size());
  for (int i = 0; i < pixels.size(); ++i) {
    for (const auto& [offset, share] : nodes) {
      const double angle = pi * (pixels.begin + i - place - offset);
      if (std::abs(angle) >= pi * window / 2) continue;
      taps[i] += share * std::pow(std::cos(angle / window), 2) *
                 (angle == 0 ? 1 : std::sin(angle) / angle);
    }
  }
  return taps;
}

/// An ellipse is a round Gaussian, which separates in x and y, smeared along its major axis.
void add_narrow(const PaintedSource& source, int window, IndexRange band, HostImage& image) {
  const double minor = sigma_pixels(source.shape.minor_rad, image.geometry.scale_rad);
  const double major = sigma_pixels(source.shape.major_rad, image.geometry.scale_rad);
  const double reach = window / 2.0 + reach_in_sigmas * minor;
  if (pixels_near(source.place.y, reach + reach_in_sigmas * major, band).empty()) return;
  const std::vector<Node> round = gaussian_nodes(minor);
  const Point axis = major_axis(source.shape);
  for (const auto& [offset, share] : gaussian_nodes(std::sqrt(major * major - minor * minor))) {
    const Point place{source.place.x + offset * axis.x, source.place.y + offset * axis.y};
    const IndexRange rows = pixels_near(place.y, reach, band);
    const IndexRange columns = pixels_near(place.x, reach, {0, image.geometry.width});
    if (rows.empty() || columns.empty()) continue;
    const std::vector<double> across = sinc_taps(place.x, round, window, columns);
    const std::vector<double> down = sinc_taps(place.y, round, window, rows);
    for (int y = rows.begin; y < rows.end; ++y) {
      const double flux_jy = source.flux_jy * share * down[y - rows.begin];
      float* const row = &image.at(columns.begin, y);
      for (int i = 0; i < columns.size(); ++i) row[i] += static_cast<float>(flux_jy * across[i]);
    }
  }
}

/// Each thread takes a band of rows, so every pixel is summed in the sources' order.
void paint_in_bands(std::span<const PaintedSource> sources, int height,
                    const std::function<void(const PaintedSource&, IndexRange)>& paint) {
  parallel_blocks(height, 256, [&](std::size_t first, std::size_t end) {
    for (const PaintedSource& source : sources) {
      if (source.flux_jy != 0) paint(source, {static_cast<int>(first), static_cast<int>(end)});
    }
  });
}

}  // namespace

void paint_restored(std::span<const PaintedSource> sources, const Beam& beam, HostImage& image) {
  Covariance of_beam;
  of_beam.add(beam, image.geometry.scale_rad);
  paint_in_bands(sources, image.geometry.height, [&](const PaintedSource& source, IndexRange rows) {
    Covariance spread = of_beam;
    spread.add(source.shape, image.geometry.scale_rad);
    const double peak = source.flux_jy * std::sqrt(of_beam.determinant() / spread.determinant());
    add_gaussian(source.place, peak, spread, rows, image);
  });
}

void paint_band_limited(std::span<const PaintedSource> sources, int window, HostImage& image) {
  const double scale_rad = image.geometry.scale_rad;
  paint_in_bands(sources, image.geometry.height, [&](const PaintedSource& source, IndexRange rows) {
    if (sigma_pixels(source.shape.minor_rad, scale_rad) < well_sampled_sigma)
      return add_narrow(source, window, rows, image);
    Covariance spread;
    spread.add(source.shape, scale_rad);
    const double peak = source.flux_jy / (2 * pi * std::sqrt(spread.determinant()));
    add_gaussian(source.place, peak, spread, rows, image);
  });
}

}  // namespace uvsplat
