#include "jobs/predict/point_sky.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

constexpr double max_turns_per_pixel = 0.25;
constexpr int max_half_width = 12;
/// The window's spectrum ends where the fringes begin, and leaks about exp(−this · half-width).
constexpr double decay_per_pixel = 2 * pi * (0.5 - max_turns_per_pixel);

/// The weights of the pixels from `first` on, for a point at `place`.
struct Taps {
  int first;
  std::array<double, std::size_t{2} * max_half_width> weights{};

  Taps(double place, int half_width) : first(static_cast<int>(place) + 1 - half_width) {
    for (int i = 0; i < 2 * half_width; ++i) {
      const double offset = first + i - place;
      const double window = std::sqrt(std::max(1 - std::pow(offset / half_width, 2), 0.0)) - 1;
      weights.at(i) = std::exp(decay_per_pixel * half_width * window) *
                      (offset == 0 ? 1 : std::sin(pi * offset) / (pi * offset));
    }
  }
};

}  // namespace

std::optional<PointSpreader> PointSpreader::plan(double reach_l, double reach_m,
                                                 const SampleExtent& samples, double epsilon) {
  constexpr double max_radius = 0.95;
  constexpr double max_scale_rad = 2e-3;
  const int half_width = std::clamp(
      static_cast<int>(std::ceil(std::log(10 / epsilon) / decay_per_pixel)), 4, max_half_width);
  // Away from the centre, w adds to a fringe's rate.
  const auto scale_within = [&](double radius) {
    const double rate = std::max(samples.max_u, samples.max_v) +
                        samples.max_w * radius / std::sqrt(1 - radius * radius);
    return max_turns_per_pixel / std::max(rate, max_turns_per_pixel / max_scale_rad);
  };
  double radius = std::hypot(reach_l, reach_m);
  if (radius < max_radius) radius += 2 * half_width * scale_within(radius);
  if (radius >= max_radius) return {};
  const double scale_rad = scale_within(radius);
  const auto side = [&](double reach) {
    return 2 * (std::ceil(reach / scale_rad) + half_width + 1);
  };
  if (std::max(side(reach_l), side(reach_m)) > max_image_side) return {};
  return PointSpreader(
      {static_cast<int>(side(reach_l)), static_cast<int>(side(reach_m)), scale_rad}, half_width);
}

void PointSpreader::add(const SkyPoint& point, HostImage& image) const {
  const Taps across(geometry_.centre_x() - point.place.l / geometry_.scale_rad, half_width_);
  const Taps down(geometry_.centre_y() + point.place.m / geometry_.scale_rad, half_width_);
  for (int j = 0; j < 2 * half_width_; ++j) {
    float* const row = &image.at(across.first, down.first + j);
    const double flux = point.flux_jy * down.weights[j];
    for (int i = 0; i < 2 * half_width_; ++i)
      row[i] += static_cast<float>(flux * across.weights[i]);
  }
}

ChunkValues sum_points(std::span<const SkyPoint> points, const SampleSet& samples) {
  std::vector<double> depths;  // n − 1, with all its digits.
  depths.reserve(points.size());
  for (const auto& [place, flux] : points) {
    const double r_squared = place.l * place.l + place.m * place.m;
    depths.push_back(place.n > 0 ? -r_squared / (1 + place.n) : place.n - 1);
  }
  ChunkValues sums;
  for (const SampleChunk& chunk : samples) {
    BulkVector<Complex>& values = sums.emplace_back(chunk.size());
    const std::vector<double> scales = chunk.inverse_wavelengths();
    parallel_blocks(chunk.size(), 256, [&](std::size_t first, std::size_t end) {
      for (std::size_t at = first; at < end; ++at) {
        const auto [u, v, w] = chunk.uvw_m[at / scales.size()];
        const double scale = scales[at % scales.size()];
        std::complex<double> sum;
        for (std::size_t i = 0; i < points.size(); ++i) {
          const auto& [place, flux] = points[i];
          sum += double{flux} * phasor<double>(scale * (u * place.l + v * place.m + w * depths[i]));
        }
        values[at] = Complex(sum);
      }
    });
  }
  return sums;
}

}  // namespace uvsplat
