#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void size_row(GriddingOptions& image) {
  double width = image.width;
  row("Size");
  if (!slider("size", "Pixels across the image", {32, 8192, SliderScale::Curve::log, 32},
              fmt::format("{} × {}", image.width, image.height), width))
    return;
  image.height = static_cast<int>(
      std::clamp(std::round(width * image.height / image.width), 1.0, 1.0 * max_image_side));
  image.width = static_cast<int>(std::lround(width));
}

void scale_row(GriddingOptions& image, double longest_uv) {
  const double fringe_rad = std::min(1 / longest_uv, 4 * degree_rad);
  const DisplayUnit unit = angle_unit_for(4 * fringe_rad);
  double scale = image.scale_rad / unit.size;
  row("Scale");
  if (slider(
          "scale",
          fmt::format("A pixel's side. There are now {:.3g} across the finest fringe; with fewer "
                      "than 2, the longest baselines are dropped.",
                      1 / (longest_uv * image.scale_rad)),
          {fringe_rad / 40 / unit.size, 4 * fringe_rad / unit.size, SliderScale::Curve::log, 0,
           parse_angle_rad, unit.size},
          fmt::format("{:.4g} {}", scale, unit.name), scale))
    image.scale_rad = live::typable_angle(scale * unit.size);
}

}  // namespace

void image_section(State& state) {
  if (!section("Image")) return;
  size_row(state.request.options);
  scale_row(state.request.options, state.samples()->extent.max_uv);
  if (state.request.options.has_beam_image()) {
    row("Dish beam");
    checkbox("corrected", "Correct the image",
             "Show the restored image divided by the primary beam", state.request.corrected);
  }
}

}  // namespace uvsplat::viewer
