#include "viewer/plane_renderer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "shaders/view/view.h"
#include "spirv/view.hpp"

namespace uvsplat::viewer {
namespace {

constexpr int max_taps = 8;

/// How many of the plane's pixels one of the screen's spans, along its finer axis.
double footprint(const Plot& plot, const PlanePlacement& placement) {
  const Point scale = plot.scale();
  const Point step =
      placement.transposed ? Point{placement.step.y, placement.step.x} : placement.step;
  return 1 / std::max(std::abs(scale.x * step.x), std::abs(scale.y * step.y));
}

/// Draws the visible part, in bands of as many rows as one binding can reach.
void draw_bands(Painter& painter, const Plot& plot, const live::SharedPlane& plane,
                const PlanePlacement& placement, const gpu::Shader& shader,
                glsl::PlaneParameters parameters, ImU32 tint) {
  const ImageGeometry& geometry = plane->host().geometry;
  const Bounds seen = Bounds::of(std::array{placement.pixel_of(plot.to_value(plot.area().low)),
                                            placement.pixel_of(plot.to_value(plot.area().high))});
  const double left = std::max(seen.low.x, -0.5);
  const double right = std::min(seen.high.x, geometry.width - 0.5);
  const double top = std::min(seen.high.y, geometry.height - 0.5);
  if (left >= right) return;

  const auto format = plane->complex ? gpu::TexelFormat::rg32f : gpu::TexelFormat::r32f;
  const std::size_t row_bytes = plane->pitch * gpu::texel_bytes(format);
  const auto fitting = static_cast<int>(std::clamp<std::size_t>(
      painter.device().limits().texel_buffer_elements / plane->pitch, 1, 1 << 20));
  const int margin = std::min(fitting / 4, max_taps);
  const bool opaque = tint == IM_COL32_WHITE;
  parameters.width = geometry.width;
  parameters.pitch = plane->pitch;
  for (double bottom = std::max(seen.low.y, -0.5); bottom < top;) {
    const auto row = static_cast<int>(std::floor(bottom + 0.5));
    const double end = std::min(row + fitting - 2 * margin - 0.5, top);
    parameters.first_row = std::max(row - margin, 0);
    parameters.last_row = std::min(row - margin + fitting, geometry.height) - 1;
    gpu::Bindings bindings{
        gpu::TexelRange{plane->on(painter.device())
                            .range(parameters.first_row * row_bytes,
                                   (parameters.last_row + 1 - parameters.first_row) * row_bytes),
                        format}};
    if (opaque) bindings.emplace_back(painter.palettes());
    const std::array<Point, 4> pixels{{{left, bottom}, {right, bottom}, {right, end}, {left, end}}};
    const auto at = [&](int i) { return plot.to_screen(placement.value_of(pixels[i])); };
    const auto in = [&](int i) {
      return ImVec2(static_cast<float>(pixels[i].x), static_cast<float>(pixels[i].y));
    };
    ImGui::GetWindowDrawList()->AddImageQuad(
        painter.brush(shader, bindings, parameters, opaque, plane), at(0), at(1), at(2), at(3),
        in(0), in(1), in(2), in(3), tint);
    bottom = end;
  }
}

}  // namespace

PlanePlacement PlanePlacement::on_sky(const ImageGeometry& geometry) {
  // An image without a scale is plotted in pixels.
  if (geometry.scale_rad == 0) return {{0, 0}, {1, 1}};
  return {{geometry.l(0), geometry.m(0)}, {-geometry.scale_rad, geometry.scale_rad}};
}

Point PlanePlacement::value_of(Point pixel) const {
  const Point value{origin.x + pixel.x * step.x, origin.y + pixel.y * step.y};
  return transposed ? Point{value.y, value.x} : value;
}

Point PlanePlacement::pixel_of(Point value) const {
  if (transposed) std::swap(value.x, value.y);
  return {(value.x - origin.x) / step.x, (value.y - origin.y) / step.y};
}

Bounds PlanePlacement::bounds(const ImageGeometry& geometry) const {
  return Bounds::of(
      std::array{value_of({-0.5, -0.5}), value_of({geometry.width - 0.5, geometry.height - 0.5})});
}

void draw_plane(Painter& painter, const Plot& plot, const live::SharedPlane& plane,
                const PlanePlacement& placement, const PlaneStyle& style) {
  const double pixels = footprint(plot, placement);
  const double span = style.sparse && pixels > 0.4 ? pixels * ImGui::GetFontSize() / 7.5 : pixels;
  const bool gathers = !style.phase && span > (style.sparse ? 0.8 : 1.25);
  const int taps = std::clamp(static_cast<int>(std::ceil(std::min(span, 1e3))), 2, max_taps);
  const int sampling = gathers                         ? glsl::sample_gather
                       : style.smooth && !style.sparse ? glsl::sample_smooth
                                                       : glsl::sample_nearest;
  const int quantity = !plane->complex ? glsl::show_value
                       : style.phase   ? glsl::show_phase
                                       : glsl::show_amplitude;
  const Stretch& stretch = style.stretch;
  const ImageGeometry& geometry = plane->host().geometry;
  draw_bands(painter, plot, plane, placement,
             {embedded::view_plane_frag,
              {quantity, sampling, static_cast<int>(stretch.kind), style.lowest_contour > 0}},
             {.taps = taps,
              .tap_step = static_cast<float>(span / taps),
              .significant = static_cast<float>(significant_sigmas * plane->levels.noise),
              .low = static_cast<float>(stretch.low),
              .high = static_cast<float>(stretch.high),
              .centre = static_cast<float>(stretch.centre),
              .per_softening = static_cast<float>(1 / stretch.softening),
              .curve_at_low = static_cast<float>(stretch.curve(stretch.low)),
              .shades_per_curve = static_cast<float>(
                  glsl::palette_steps / (stretch.curve(stretch.high) - stretch.curve(stretch.low))),
              .palette = static_cast<int>(style.palette),
              .lowest_contour = static_cast<float>(style.lowest_contour),
              .sky_x = static_cast<float>(geometry.centre_x()),
              .sky_y = static_cast<float>(geometry.centre_y()),
              .pixel_rad = static_cast<float>(geometry.scale_rad),
              .blank = colours::plot},
             IM_COL32_WHITE);
}

void draw_contours(Painter& painter, const Plot& plot, const live::SharedPlane& plane,
                   const PlanePlacement& placement, double lowest) {
  draw_bands(painter, plot, plane, placement, {embedded::view_contours_frag},
             {.lowest_contour = static_cast<float>(lowest)}, colours::overlay);
}

void draw_mask_edge(Painter& painter, const Plot& plot, const live::SharedPlane& mask,
                    const PlanePlacement& placement) {
  const double half_width = footprint(plot, placement) * ImGui::GetFontSize() / 22;
  draw_bands(painter, plot, mask, placement, {embedded::view_mask_frag},
             {.tap_step = static_cast<float>(half_width)}, colours::mask);
}

std::optional<PixelReading> read_pixel(const live::Plane& plane, const PlanePlacement& placement,
                                       Point value) {
  const ImageGeometry& geometry = plane.host().geometry;
  const Point pixel = placement.pixel_of(value);
  const Point nearest{std::round(pixel.x), std::round(pixel.y)};
  if (!Bounds{{}, {geometry.width - 1.0, geometry.height - 1.0}}.contains(nearest)) return {};
  const auto x = static_cast<int>(nearest.x);
  const auto y = static_cast<int>(nearest.y);
  if (!geometry.on_sky(x, y)) return {};
  return PixelReading{x, y, plane.host().at(x, y)};
}

}  // namespace uvsplat::viewer
