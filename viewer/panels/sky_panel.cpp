#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/plot/captions.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/plane_renderer.hpp"

namespace uvsplat::viewer {
namespace {

using live::ImageKind;

/// Where the image lies on the sky.
struct SkyFrame {
  std::optional<SkyDirection> centre;
  Point centre_offset;  ///< A plain image's reference pixel need not be its middle one.

  explicit SkyFrame(const live::OpenData& data) : centre(data.observation.phase_centre) {
    if (!data.picture) return;
    const FitsImage& file = *data.picture;
    centre = file.image.geometry.scale_rad > 0 ? file.direction : std::nullopt;
    centre_offset = live::offset_of(file.image.geometry, {file.reference_x, file.reference_y});
  }

  Point from_centre(Point offset) const {
    return {offset.x - centre_offset.x, offset.y - centre_offset.y};
  }
};

Stretch stretch_for(State& state, ImageKind kind, const live::SharedPlane& plane) {
  const Display& display = state.display;
  const ImageLevels& levels = plane->levels;
  Stretch stretch = automatic_stretch(levels, display.stretch);
  // An index has no noise about zero to stretch from.
  if (kind == ImageKind::restored && state.shown->shows_index())
    stretch = {.low = levels.median - 2, .high = levels.median + 2};
  if (display.percentile == 0) return stretch;
  const auto [low, high] =
      display.percentile == 100
          ? std::pair(levels.minimum, levels.maximum)
          : state.limits[static_cast<int>(kind)].get(plane, display.percentile, [&] {
              return percentile_limits(plane->host, display.percentile);
            });
  if (high > low) std::tie(stretch.low, stretch.high) = std::pair(low, high);
  return stretch;
}

/// In ems: room for degrees, minutes and seconds, and for the decimals that a small field needs.
float declination_margin(const ImageGeometry& geometry, const View& view) {
  const double step_arcsec = geometry.height * geometry.scale_rad / arcsec_rad / view.zoom.y / 4;
  return 6.6F +
         0.6F * static_cast<float>(std::clamp(std::ceil(-std::log10(step_arcsec)), 0.0, 9.0));
}

void draw_axes(const Plot& plot, const SkyFrame& frame, double scale_rad, bool coordinates) {
  if (scale_rad == 0) {
    plot.draw_axes({"x (pixels)"}, {"y (pixels)"});
    return;
  }
  const Area& area = plot.area();
  const Point corner = plot.to_value({area.low.x, area.high.y});
  const Point opposite = plot.to_value({area.high.x, area.low.y});
  const DisplayUnit unit = angle_unit_for(std::max(std::abs(corner.x), std::abs(opposite.x)));
  Axis x{fmt::format("East ({})", unit.name), unit.size};
  Axis y{fmt::format("North ({})", unit.name), unit.size};
  if (coordinates) {
    const Point start = frame.from_centre(corner);
    x.ticks =
        sky_ticks(*frame.centre, SkyAxis::right_ascension, start,
                  frame.from_centre({opposite.x, corner.y}), std::max(area.width() / em(6), 2.5F));
    y.ticks =
        sky_ticks(*frame.centre, SkyAxis::declination, start,
                  frame.from_centre({corner.x, opposite.y}), std::max(area.height() / em(4), 2.5F));
    if (!x.ticks.empty()) x.title = "Right ascension";
    if (!y.ticks.empty()) y.title = "Declination";
  }
  plot.draw_axes(x, y);
}

void draw_beam(const Plot& plot, const Beam& beam) {
  const double pixels_per_rad = std::abs(plot.scale().x);
  const double major = beam.major_rad / 2 * pixels_per_rad;
  const double minor = beam.minor_rad / 2 * pixels_per_rad;
  const double sine = std::sin(beam.position_angle_rad);
  const double cosine = std::cos(beam.position_angle_rad);
  const double centre_x = plot.area().low.x + em(0.8F) + std::hypot(major * sine, minor * cosine);
  const double centre_y = plot.area().high.y - em(0.8F) - std::hypot(major * cosine, minor * sine);
  std::array<ImVec2, 40> outline;
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const double angle = -2 * pi * static_cast<double>(i) / outline.size();
    const double along = major * std::cos(angle);
    const double across = minor * std::sin(angle);
    outline[i] = {static_cast<float>(centre_x - along * sine - across * cosine),
                  static_cast<float>(centre_y - along * cosine + across * sine)};
  }
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.AddConvexPolyFilled(outline.data(), outline.size(), IM_COL32(255, 255, 255, 110));
  list.AddPolyline(outline.data(), outline.size(), IM_COL32_WHITE, ImDrawFlags_Closed, 1);
}

std::string caption_for(const live::Snapshot& shown, ImageKind kind, const DisplayUnit& unit) {
  const ImageLevels& levels = shown[kind]->levels;
  if (kind == ImageKind::psf) return beam_caption(*shown.beam);
  if (kind == ImageKind::model) return flux_text(shown.model_flux_jy);
  if (kind == ImageKind::restored && shown.shows_index())
    return fmt::format("median {:.3g}", levels.median);
  if (kind != ImageKind::dirty && !shown[ImageKind::model] && !shown.data->picture)
    return "not cleaned yet";
  const double peak = -levels.minimum > levels.maximum ? levels.minimum : levels.maximum;
  return fmt::format("peak {:.4g}, noise {:.3g}", peak / unit.size, levels.noise / unit.size);
}

void draw_heading(const Plot& plot, const std::string& title, const std::string& caption) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const Area& area = plot.area();
  const float top = area.low.y - em(1.45F);
  list.AddText({area.low.x, top}, colours::text, title.c_str());
  const float start = area.high.x - ImGui::CalcTextSize(caption.c_str()).x;
  if (start > area.low.x + ImGui::CalcTextSize(title.c_str()).x + em(0.6F))
    list.AddText({start, top}, colours::quiet, caption.c_str());
}

std::string read_out(const live::Plane& plane, const SkyFrame& frame, Point offset,
                     const DisplayUnit& unit) {
  const ImageGeometry& geometry = plane.host.geometry;
  const auto pixel = read_pixel(plane, PlanePlacement::on_sky(geometry), offset);
  if (!pixel) return {};
  std::string value = fmt::format("{:.5g} {} at pixel ({}, {})", pixel->value / unit.size,
                                  unit.name, pixel->x, pixel->y);
  if (geometry.scale_rad == 0) return value;
  const Point at{geometry.l(pixel->x), geometry.m(pixel->y)};
  const DisplayUnit angle = angle_unit_for(geometry.l(0));
  const auto direction =
      frame.centre ? direction_at(*frame.centre, frame.from_centre(at)) : std::nullopt;
  const auto decimals = static_cast<int>(
      std::clamp(std::ceil(-std::log10(geometry.scale_rad / arcsec_rad)), 0.0, 8.0));
  return join_captions({value,
                        fmt::format("{:.4g} {} east, {:.4g} north", at.x / angle.size, angle.name,
                                    at.y / angle.size),
                        direction ? format_right_ascension(direction->ra_rad, decimals + 1) + "  " +
                                        format_declination(direction->dec_rad, decimals)
                                  : ""});
}

}  // namespace

void sky_panel(State& state, ImageKind kind, const Area& area) {
  const live::Snapshot& shown = *state.shown;
  const Display& display = state.display;
  const ImageGeometry& geometry = shown[ImageKind::restored]->host.geometry;
  const PlanePlacement placement = PlanePlacement::on_sky(geometry);
  const SkyFrame frame(*shown.data);
  const bool coordinates = display.sky_coordinates && frame.centre;
  const Plot plot(
      std::string("plot.") + title_of(kind), below_heading(area),
      {.home = placement.bounds(geometry),
       .flipped = geometry.scale_rad > 0,
       .square = true,
       .hugs_home = true,
       .left_margin = coordinates ? declination_margin(geometry, state.sky_view) : plot_margin},
      state.sky_view, state.tool == Tool::pan || state.tool == Tool::lasso);
  if (!plot.usable()) return;
  draw_axes(plot, frame, geometry.scale_rad, coordinates);
  const bool index = kind == ImageKind::restored && shown.shows_index();
  const std::string title = shown.data->picture                              ? shown.data->name
                            : index                                          ? "Spectral index"
                            : kind == ImageKind::restored && shown.corrected ? "Corrected"
                                                                             : title_of(kind);
  const live::SharedPlane& plane = shown[kind];
  if (!plane || shown.blank) {
    plot.fill_background();
    draw_heading(plot, title, "");
    placeholder(plot.area(),
                shown.blank ? "This plane is blank." : "Run or step CLEAN to make a model.");
    sky_tools(state, kind, plot);
    return;
  }

  const Stretch stretch = stretch_for(state, kind, plane);
  const bool sparse = kind == ImageKind::model;
  // A picture with no noise still gets contours, from a thousandth of its peak.
  const double noise = std::max(plane->levels.noise, 2e-4 * std::abs(plane->levels.maximum));
  plot.clipped([&] {
    draw_plane(state.painter, plot, plane, placement,
               {.stretch = stretch,
                .palette = palette_of(display.map),
                .smooth = display.smooth,
                .sparse = sparse,
                .lowest_contour = display.contours && !sparse ? display.contour_sigma * noise : 0});
    if (shown.mask && kind != ImageKind::psf)
      draw_mask_edge(state.painter, plot, shown.mask, placement);
    if (shown.beam && !sparse && geometry.scale_rad > 0) draw_beam(plot, *shown.beam);
  });
  // The lower ticks need the smaller unit sooner than the peak does.
  const DisplayUnit unit = brightness_unit_for(
      std::max(std::abs(stretch.low), std::abs(stretch.high)) / 9, unit_of(shown, kind));
  plot.draw_colour_bar(stretch, palette_of(display.map), unit);
  draw_heading(plot, title, caption_for(shown, kind, unit));
  if (shown.share < 1) {
    const std::string text =
        fmt::format("Preview from {:.2g} % of the samples{}", 100 * shown.share,
                    shown.options.has_planes() ? ", as one plane" : "");
    plot.label(widget_notes().texts["preview"] = text, {0.5, 0}, colours::warning);
  } else if (kind == ImageKind::restored && shown.beam && plot.area().width() > em(22)) {
    plot.label(beam_caption(*shown.beam), {1, 1}, colours::quiet);
  }
  if (const auto pointer = plot.pointer()) state.readout = read_out(*plane, frame, *pointer, unit);
  sky_tools(state, kind, plot);
}

}  // namespace uvsplat::viewer
