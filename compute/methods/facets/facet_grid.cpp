#include "compute/methods/facets/facet_grid.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "engine/core/parallel.hpp"

namespace uvsplat {

FacetGrid::FacetGrid(FacetPatch patch, const ImageGeometry& whole, const SampleExtent& samples)
    : patch_(std::move(patch)),
      geometry_(patch_.shares.geometry),
      n_table_(geometry_.pixels()),
      extent_(samples),
      centre_{whole.l(patch_.first_x + geometry_.centre_x()),
              whole.m(patch_.first_y + geometry_.centre_y())} {
  choose_tilt(whole, samples);
  double range = tabulate(whole);
  // Near the horizon a tilt may overshoot all that an image can span.
  if (range >= 0.5) {
    tilt_l_ = tilt_m_ = 0;
    range = tabulate(whole);
  }
  if (range > 0)
    geometry_.scale_rad =
        std::sqrt(range * (2 - range)) / std::hypot(geometry_.centre_x(), geometry_.centre_y());
  stretch_ = whole.scale_rad / geometry_.scale_rad;
  extent_.max_u = (samples.max_u + std::abs(tilt_l_) * samples.max_w) * stretch_;
  extent_.max_v = (samples.max_v + std::abs(tilt_m_) * samples.max_w) * stretch_;
  extent_.min_uv = 0;
  extent_.max_uv = std::hypot(extent_.max_u, extent_.max_v);
}

/// That at the centre, as far as it keeps the samples on the grid.
void FacetGrid::choose_tilt(const ImageGeometry& whole, const SampleExtent& samples) {
  const double n_squared = 1 - centre_.u * centre_.u - centre_.v * centre_.v;
  if (n_squared <= 0 || samples.max_w == 0) return;
  const auto tilt = [&](double cosine, double reach) {
    const double most = std::max(0.999 * whole.uv_limit() - reach, 0.0) / samples.max_w;
    return std::clamp(-cosine / std::sqrt(n_squared), -most, most);
  };
  tilt_l_ = tilt(centre_.u, samples.max_u);
  tilt_m_ = tilt(centre_.v, samples.max_v);
}

double FacetGrid::tabulate(const ImageGeometry& whole) {
  const std::size_t width = geometry_.width;
  std::vector<double> least(geometry_.height, INFINITY);
  std::vector<double> most(geometry_.height, -INFINITY);
  parallel_for(geometry_.height, [&](std::size_t row) {
    const int y = static_cast<int>(row);
    for (int x = 0; x < geometry_.width; ++x) {
      double& n = n_table_[row * width + x] = NAN;
      if (patch_.shares.at(x, y) == 0) continue;
      n = n_minus_1(whole.r_squared(patch_.first_x + x, patch_.first_y + y)) -
          tilt_l_ * geometry_.l(x) - tilt_m_ * geometry_.m(y);
      least[row] = std::min(least[row], n);
      most[row] = std::max(most[row], n);
    }
  });
  centre_.w = std::ranges::max(most);
  for (double& n : n_table_) n -= centre_.w;
  return centre_.w - std::ranges::min(least);
}

}  // namespace uvsplat
