#include "engine/clean/beam_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include <Eigen/Core>
#include <Eigen/LU>
#include <fmt/core.h>

#include "engine/clean/beam_shape.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// The fitted region's radius, in units of the half-maximum contour's. It ends where a Gaussian is
/// down to a fifth, before sidelobes or the shoulder of a dense core can widen the fit.
constexpr double lobe_radius = 1.5;
/// A box is fitted again, at most so often, while it is below this share of the size it should
/// have.
constexpr int max_boxes = 5;
constexpr double min_box_share = 0.8;
constexpr double max_fitted_pixels = 40000;
constexpr double narrowest_pixels = 1;
constexpr double widest_in_image_sides = 2;

struct LobePixel {
  double dx;
  double dy;
  double value;
};

/// The ellipse with the second moments of the region above half maximum that holds the centre.
BeamShape half_maximum_shape(const HostImage& psf, float peak) {
  const ImageGeometry& geometry = psf.geometry;
  std::vector<bool> seen(geometry.pixels());
  std::vector<std::pair<int, int>> waiting;
  const auto visit = [&](int x, int y) {
    if (x < 0 || y < 0 || x >= geometry.width || y >= geometry.height) return;
    const std::size_t index = static_cast<std::size_t>(y) * geometry.width + x;
    if (!seen[index] && psf.at(x, y) >= peak / 2) waiting.emplace_back(x, y);
    seen[index] = true;
  };
  visit(geometry.centre_x(), geometry.centre_y());

  double count = 0;
  Eigen::Matrix2d moments = Eigen::Matrix2d::Zero();
  while (!waiting.empty()) {
    const auto [x, y] = waiting.back();
    waiting.pop_back();
    const Eigen::Vector2d offset(x - geometry.centre_x(), y - geometry.centre_y());
    moments += offset * offset.transpose();
    ++count;
    for (int i = 0; i < 9; ++i) visit(x + i % 3 - 1, y + i / 3 - 1);
  }
  // Each pixel has a variance of 1/12 of its own, and an ellipse's is a quarter of its radius².
  const Eigen::Matrix2d radii_squared = 4 * (moments / count + Eigen::Matrix2d::Identity() / 12);
  const Eigen::Matrix2d shape = std::numbers::ln2 * radii_squared.inverse();
  return {shape(0, 0), shape(0, 1), shape(1, 1)};
}

/// The pixels within `radius` times the half-maximum contour, thinned if there are very many. The
/// centre's neighbours always count, as they are all that shows of a narrow lobe.
std::vector<LobePixel> pixels_within(const HostImage& psf, float peak, const BeamShape& lobe,
                                     double radius) {
  const ImageGeometry& geometry = psf.geometry;
  const double level = std::numbers::ln2 * radius * radius;
  const double area =
      std::min(pi * level / std::sqrt(lobe.determinant()), static_cast<double>(geometry.pixels()));
  const int stride = 1 + static_cast<int>(std::sqrt(area / max_fitted_pixels));
  const auto steps = [&](double reach, int centre) {
    return static_cast<int>(std::min<double>(reach + 1, centre)) / stride * stride;
  };
  const int reach_x = steps(lobe.reach_x(level), geometry.centre_x());
  const int reach_y = steps(lobe.reach_y(level), geometry.centre_y());

  std::vector<LobePixel> pixels;
  for (int dy = -reach_y; dy <= reach_y; dy += stride) {
    for (int dx = -reach_x; dx <= reach_x; dx += stride) {
      const int x = geometry.centre_x() + dx;
      const int y = geometry.centre_y() + dy;
      if (lobe.exponent(dx, dy) > level && std::max(std::abs(dx), std::abs(dy)) > 1) continue;
      if (x >= geometry.width || y >= geometry.height || !geometry.on_sky(x, y)) continue;
      if (!std::isfinite(psf.at(x, y))) continue;
      pixels.push_back({static_cast<double>(dx), static_cast<double>(dy), psf.at(x, y) / peak});
    }
  }
  return pixels;
}

/// The same for a square box of an even side.
std::vector<LobePixel> pixels_in_box(const HostImage& psf, float peak, int side) {
  const ImageGeometry& geometry = psf.geometry;
  const double area = 1.0 * std::min(side, geometry.width) * std::min(side, geometry.height);
  const int stride = 1 + static_cast<int>(std::sqrt(area / max_fitted_pixels));
  const int reach_x = std::min(side / 2, geometry.centre_x()) / stride * stride;
  const int reach_y = std::min(side / 2, geometry.centre_y()) / stride * stride;
  const int end = std::max(side / 2, 2);
  std::vector<LobePixel> pixels;
  for (int dy = -reach_y; dy < std::min(end, geometry.height - geometry.centre_y()); dy += stride) {
    for (int dx = -reach_x; dx < std::min(end, geometry.width - geometry.centre_x());
         dx += stride) {
      const int x = geometry.centre_x() + dx;
      const int y = geometry.centre_y() + dy;
      if (geometry.on_sky(x, y) && std::isfinite(psf.at(x, y)))
        pixels.push_back({static_cast<double>(dx), static_cast<double>(dy), psf.at(x, y) / peak});
    }
  }
  return pixels;
}

double squared_error(const std::vector<LobePixel>& pixels, const BeamShape& shape) {
  double sum = 0;
  for (const LobePixel& pixel : pixels) {
    sum += std::pow(pixel.value - std::exp(-shape.exponent(pixel.dx, pixel.dy)), 2);
  }
  return sum;
}

/// One Levenberg-Marquardt step.
BeamShape improved(const std::vector<LobePixel>& pixels, const BeamShape& shape, double damping,
                   bool round) {
  Eigen::Matrix3d normal = Eigen::Matrix3d::Zero();
  Eigen::Vector3d gradient = Eigen::Vector3d::Zero();
  for (const auto& [dx, dy, value] : pixels) {
    const double model = std::exp(-shape.exponent(dx, dy));
    const Eigen::Vector3d slope = -model * (round ? Eigen::Vector3d(dx * dx + dy * dy, 0, 0)
                                                  : Eigen::Vector3d(dx * dx, 2 * dx * dy, dy * dy));
    normal += slope * slope.transpose();
    gradient += slope * (value - model);
  }
  // The constant keeps the system solvable when no pixel constrains a term.
  normal.diagonal() = normal.diagonal().array() * (1 + damping) + 1e-12;
  const Eigen::Vector3d step = normal.inverse() * gradient;
  return {shape.xx + step[0], shape.xy + step[1], shape.yy + step[round ? 0 : 2]};
}

BeamShape least_squares(std::vector<LobePixel> pixels, BeamShape shape, const BeamFit& fit) {
  if (!fit.with_negatives) std::erase_if(pixels, [](const LobePixel& at) { return at.value < 0; });
  const bool round = fit.round && fit.window == BeamWindow::wide;
  if (round) shape = {std::sqrt(shape.determinant()), 0, std::sqrt(shape.determinant())};
  double error = squared_error(pixels, shape);
  double damping = 1e-3;
  for (int i = 0; i < 100 && damping < 1e6; ++i) {
    const BeamShape trial = improved(pixels, shape, damping, round);
    const double trial_error = squared_error(pixels, trial);
    if (trial_error < error) {
      shape = trial;
      if (std::exchange(error, trial_error) < trial_error * (1 + 1e-9)) break;
      damping /= 10;
    } else {
      damping *= 10;
    }
  }
  return shape;
}

/// These are WSClean's boxes. It sees only one quadrant of them, which is an error, and not copied.
BeamShape fit_in_boxes(const HostImage& psf, float peak, const BeamShape& lobe,
                       const BeamFit& fit) {
  const ImageGeometry& geometry = psf.geometry;
  const int longest = std::max(geometry.width, geometry.height);
  double width =
      fit.fringe_rad > 0 ? fit.fringe_rad / geometry.scale_rad : beam_of(lobe, 1).minor_rad;
  BeamShape shape;
  for (int box = 0; box < max_boxes; ++box) {
    const double wanted = std::min<double>(fit.box_beams * std::max(width, 1.0), longest);
    const int side = 2 * static_cast<int>(std::ceil(wanted / 2));
    shape = least_squares(pixels_in_box(psf, peak, side), lobe, fit);
    width = beam_of(shape, 1).major_rad;
    if (side >= longest || min_box_share * fit.box_beams * width < side) break;
  }
  return shape;
}

void warn_of_limits(const Beam& fitted, const Beam& beam, const ImageGeometry& geometry,
                    const RunContext& context) {
  if (fitted.minor_rad < 1.5 * geometry.scale_rad) {
    context.warning(
        fmt::format("The PSF's main lobe is too narrow for pixels of {}, so the fitted beam is "
                    "rough; use a smaller --scale, or give --beam-shape",
                    format_angle(geometry.scale_rad)));
  }
  const BeamShape shape = shape_of(beam, geometry.scale_rad);
  if (2 * shape.reach_x(std::numbers::ln2) > geometry.width ||
      2 * shape.reach_y(std::numbers::ln2) > geometry.height) {
    context.warning(
        "The PSF's main lobe is larger than the image, so the fitted beam is rough; use a larger "
        "--scale or --size, or give --beam-shape");
  }
}

}  // namespace

Beam fit_beam(const HostImage& psf, const RunContext& context, const BeamFit& fit) {
  const ImageGeometry& geometry = psf.geometry;
  const float peak = psf.at(geometry.centre_x(), geometry.centre_y());
  if (peak <= 0 || !std::isfinite(peak)) {
    throw InputError("the PSF has no peak at its centre to fit a beam to; give --beam-shape");
  }
  const double widest_pixels = widest_in_image_sides * std::max(geometry.width, geometry.height);
  const auto within_limits = [&](Beam beam) {
    for (double* width_rad : {&beam.major_rad, &beam.minor_rad}) {
      *width_rad = std::clamp(*width_rad, narrowest_pixels * geometry.scale_rad,
                              widest_pixels * geometry.scale_rad);
    }
    return beam;
  };

  const BeamShape lobe = half_maximum_shape(psf, peak);
  const Beam fitted =
      beam_of(fit.window == BeamWindow::wide
                  ? fit_in_boxes(psf, peak, lobe, fit)
                  : least_squares(pixels_within(psf, peak, lobe, lobe_radius), lobe, fit),
              geometry.scale_rad);
  const Beam beam = within_limits(fitted);
  warn_of_limits(fitted, beam, geometry, context);
  if (!fit.round) return beam;
  const double width_rad = std::sqrt(beam.major_rad * beam.minor_rad);
  return {width_rad, width_rad, 0};
}

}  // namespace uvsplat
