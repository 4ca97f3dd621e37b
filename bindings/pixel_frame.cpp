#include "bindings/pixel_frame.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// So small that no image nears the horizon.
constexpr double nominal_scale_rad = 1e-12;

bool is_scale(double radians) {
  return radians >= 1e-18 && radians <= 1e6;
}

}  // namespace

PixelFrame::PixelFrame(const OperatorOptions& options)
    : geometry_{options.width, options.height, options.pixel_scale_rad},
      offset_{options.centre_l, options.centre_m, 0} {
  const double pixel_height_rad =
      options.pixel_height_rad == 0 ? options.pixel_scale_rad : options.pixel_height_rad;
  if (std::min(options.width, options.height) < 1 ||
      std::max(options.width, options.height) > max_image_side) {
    throw UsageError(fmt::format("the image's shape is {} x {}; each side must be from 1 to {}",
                                 options.height, options.width, max_image_side));
  }
  if (!is_scale(options.pixel_scale_rad) || !is_scale(pixel_height_rad))
    throw UsageError("pixel_scale must be a positive number of radians, such as 1e-6");
  if (!std::isfinite(options.centre_l + options.centre_m))
    throw UsageError("the image's centre must be finite");

  if (!options.with_w) {
    geometry_.scale_rad = nominal_scale_rad;
  } else if (has_offset() || pixel_height_rad != options.pixel_scale_rad) {
    tabulate_n(options, pixel_height_rad);
  }
  stretch_ = {options.pixel_scale_rad / geometry_.scale_rad, pixel_height_rad / geometry_.scale_rad,
              options.with_w ? 1.0 : 0.0};
}

void PixelFrame::tabulate_n(const OperatorOptions& options, double pixel_height_rad) {
  n_table_.resize(geometry_.pixels());
  parallel_for(geometry_.height, [&](std::size_t y) {
    const double m =
        options.centre_m + (static_cast<int>(y) - geometry_.centre_y()) * pixel_height_rad;
    for (int x = 0; x < geometry_.width; ++x) {
      const double l = options.centre_l + geometry_.l(x);
      n_table_[y * geometry_.width + x] =
          l * l + m * m < 1 ? n_minus_1(l * l + m * m) : std::numeric_limits<double>::quiet_NaN();
    }
  });
  double least = 0;
  double most = -1;
  for (const double n : n_table_) {
    if (n < least) least = n;
    if (n > most) most = n;
  }
  if (most < least) throw UsageError("the image's centre puts every pixel beyond the horizon");
  for (double& n : n_table_) n -= most;
  offset_.w = most;
  const double range = most - least;
  const double corner = std::hypot(geometry_.centre_x(), geometry_.centre_y());
  geometry_.scale_rad = range > 0 ? std::sqrt(range * (2 - range)) / corner : nominal_scale_rad;
}

bool PixelFrame::on_sky(int x, int y) const {
  if (n_table_.empty()) return geometry_.on_sky(x, y);
  return !std::isnan(n_table_[static_cast<std::size_t>(y) * geometry_.width + x]);
}

}  // namespace uvsplat
