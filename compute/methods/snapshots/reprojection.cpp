#include "compute/methods/snapshots/reprojection.hpp"

#include <cmath>
#include <numeric>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

constexpr int support = max_reprojection_support;
constexpr int tap_steps = 512;
constexpr int taper_steps = 4096;

/// Linearly, at a place counted in entries.
float interpolate(const std::vector<float>& table, double place) {
  const auto entry = static_cast<int>(place);
  return table[entry] + static_cast<float>(place - entry) * (table[entry + 1] - table[entry]);
}

}  // namespace

/// Where a term's pixels lie on the canvas, and what they are multiplied by.
class Reprojection::Places {
 public:
  struct Place {
    std::size_t first;  ///< The pixel of the canvas under the first tap.
    float offset_x;
    float offset_y;
    float factor;
  };

  Places(const SnapshotPlan& plan, const SnapshotTerm& term)
      : plan_(plan), snapshot_(term.snapshot), per_step_(1 / plan.canvas_step) {
    const double phase = 2 * pi * term.residual_w * -plan.n_centre;
    const int half = static_cast<int>(200 * phase) + 16;
    entries_per_n_ = plan.n_centre < 0 ? half / -plan.n_centre : 0;
    bessel_.resize(2 * half + 3);
    for (int i = 0; i < std::ssize(bessel_); ++i) {
      bessel_[i] =
          static_cast<float>((term.order == 0 ? 1 : 2) * jn(term.order, phase * (half - i) / half));
    }
  }

  /// The pixel must be on the sky.
  Place at(int x, int y) const {
    const ImageGeometry& canvas = plan_.canvas.geometry;
    const double n = n_minus_1(plan_.geometry.r_squared(x, y));
    const double t = n - plan_.n_centre;
    const double start_x =
        plan_.kernel.start(canvas.centre_x() - (plan_.geometry.l(x) + snapshot_.a * t) * per_step_);
    const double start_y =
        plan_.kernel.start(canvas.centre_y() + (plan_.geometry.m(y) + snapshot_.b * t) * per_step_);
    const auto column = static_cast<int>(start_x);
    const auto row = static_cast<int>(start_y);
    return {static_cast<std::size_t>(row) * canvas.width + column,
            static_cast<float>(start_x - column), static_cast<float>(start_y - row),
            interpolate(bessel_, -n * entries_per_n_)};
  }

 private:
  const SnapshotPlan& plan_;
  Snapshot snapshot_;
  double per_step_;
  double entries_per_n_;
  std::vector<float> bessel_;  ///< From the image's centre to its corner.
};

Reprojection::Reprojection(const SnapshotPlan& plan)
    : plan_(plan), taps_(tap_steps + 2), inverse_taper_(taper_steps / 2 + 2) {
  for (int step = 0; step < std::ssize(taps_); ++step) {
    for (int tap = 0; tap < support; ++tap)
      taps_[step][tap] = static_cast<float>(plan.kernel.tap(tap, 1.0 * step / tap_steps));
  }
  const Taper taper(plan.kernel);
  for (int step = 0; step < std::ssize(inverse_taper_); ++step)
    inverse_taper_[step] = static_cast<float>(1 / taper(1.0 * step / taper_steps));
}

float Reprojection::along(double wavelengths) const {
  return interpolate(inverse_taper_, std::abs(wavelengths) * plan_.canvas_step * taper_steps);
}

Reprojection::Taps Reprojection::taps_at(float offset) const {
  const float place = offset * tap_steps;
  const auto step = static_cast<int>(place);
  const float rest = place - static_cast<float>(step);
  Taps taps;
  for (int i = 0; i < support; ++i)
    taps[i] = taps_[step][i] + rest * (taps_[step + 1][i] - taps_[step][i]);
  return taps;
}

void Reprojection::add_to_sky(const SnapshotTerm& term, const HostImage& canvas, double factor,
                              HostImage& sky) const {
  const Places places(plan_, term);
  const std::size_t pitch = canvas.geometry.width;
  parallel_blocks(sky.geometry.height, 16, [&](std::size_t first, std::size_t end) {
    for (auto y = static_cast<int>(first); y < static_cast<int>(end); ++y) {
      for (int x = 0; x < sky.geometry.width; ++x) {
        if (!sky.geometry.on_sky(x, y)) continue;
        const Places::Place place = places.at(x, y);
        const Taps down = taps_at(place.offset_y);
        Taps sums{};
        const float* pixels = &canvas.pixels[place.first];
        for (int j = 0; j < support; ++j, pixels += pitch) {
#pragma GCC unroll 1
          for (int i = 0; i < support; ++i) sums[i] += down[j] * pixels[i];
        }
        const Taps across = taps_at(place.offset_x);
        sky.at(x, y) += static_cast<float>(factor) * place.factor *
                        std::transform_reduce(sums.begin(), sums.end(), across.begin(), 0.0F);
      }
    }
  });
}

HostImage Reprojection::to_canvas(const SnapshotTerm& term, const HostImage& sky) const {
  const Places places(plan_, term);
  HostImage canvas(plan_.canvas.geometry);
  for (int y = 0; y < sky.geometry.height; ++y) {
    for (int x = 0; x < sky.geometry.width; ++x) {
      if (sky.at(x, y) == 0 || !sky.geometry.on_sky(x, y)) continue;
      const Places::Place place = places.at(x, y);
      const Taps across = taps_at(place.offset_x);
      float* pixels = &canvas.pixels[place.first];
      for (const float down : taps_at(place.offset_y)) {
        const float value = sky.at(x, y) * place.factor * down;
        for (int i = 0; i < support; ++i) pixels[i] += value * across[i];
        pixels += canvas.geometry.width;
      }
    }
  }
  return canvas;
}

}  // namespace uvsplat
