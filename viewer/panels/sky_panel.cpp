#include <cmath>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/plot/captions.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/plane_renderer.hpp"

namespace uvsplat::viewer {
namespace {

using live::ImageKind;

/// In ems: room for degrees, minutes and seconds, and for the decimals that a small field needs.
float declination_margin(const ImageGeometry& geometry, const View& view) {
  const double step_arcsec = geometry.height * geometry.scale_rad / arcsec_rad / view.zoom.y / 4;
  return 6.6F +
         0.6F * static_cast<float>(std::clamp(std::ceil(-std::log10(step_arcsec)), 0.0, 9.0));
}

std::string title_for(const live::Snapshot& shown, ImageKind kind) {
  if (kind != ImageKind::restored) return title_of(kind);
  if (shown.moment != live::MomentKind::none)
    return std::array{"Integrated intensity", "Mean velocity", "Velocity dispersion",
                      "Peak intensity"}
        .at(static_cast<int>(shown.moment) - 1);
  if (shown.data->picture) return shown.data->name;
  return shown.shows_index() ? "Spectral index" : shown.corrected ? "Corrected" : title_of(kind);
}

/// In a figure, the object and the plane take the place of the plain title.
std::string figure_title(const live::Snapshot& shown, ImageKind kind) {
  const std::string own = title_for(shown, kind);
  const bool is_moment = kind == ImageKind::restored && shown.moment != live::MomentKind::none;
  std::string plane;
  if (shown.planes && !is_moment) {
    const auto found = std::ranges::find(*shown.planes, shown.plane, &live::NamedPlane::id);
    if (found != shown.planes->end()) plane = found->caption;
  }
  return join_captions(
      {printable(trimmed(shown.data->observation.object)), own == "Restored" ? "" : own, plane});
}

std::string caption_for(const live::Snapshot& shown, ImageKind kind, const DisplayUnit& unit) {
  const ImageLevels& levels = shown[kind]->levels;
  if (kind == ImageKind::psf) return beam_caption(*shown.beam);
  if (kind == ImageKind::model) return flux_text(shown.model_flux_jy);
  if (kind == ImageKind::restored && shown.shows_index())
    return fmt::format("median {:.3g}", levels.median);
  if (kind == ImageKind::restored && shown.moment != live::MomentKind::none) return {};
  if (kind != ImageKind::dirty && !shown[ImageKind::model] && !shown.data->picture)
    return "not cleaned yet";
  const double peak = -levels.minimum > levels.maximum ? levels.minimum : levels.maximum;
  return fmt::format("peak {:.4g}, noise {:.3g} {}", peak / unit.size, levels.noise / unit.size,
                     unit.name);
}

void draw_heading(const Plot& plot, const std::string& title, const std::string& caption) {
  ImDrawList& list = *ImGui::GetWindowDrawList();
  const Area& area = plot.area();
  const float top = area.low.y - em(1.45F);
  list.AddText({area.low.x, top}, colours::text, title.c_str());
  // It may reach over the colour bar.
  const float width = ImGui::CalcTextSize(caption.c_str()).x;
  const float start =
      std::max(area.high.x - width, area.low.x + ImGui::CalcTextSize(title.c_str()).x + em(0.6F));
  if (start + width < area.high.x + em(5.2F))
    list.AddText({start, top}, colours::quiet, caption.c_str());
}

std::string read_out(const live::Plane& plane, const SkyFrame& frame, Point offset,
                     const DisplayUnit& unit) {
  const ImageGeometry& geometry = plane.host().geometry;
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

float sky_margin(const State& state, bool first_in_row) {
  if (!first_in_row) return 0.6F;
  if (!state.display.sky_coordinates || !SkyFrame::of(*state.shown->data).centre)
    return plot_margin;
  return declination_margin((*state.shown)[ImageKind::restored]->host().geometry, state.sky_view);
}

void sky_panel(State& state, ImageKind kind, const Area& area, bool first_in_row) {
  const live::Snapshot& shown = *state.shown;
  const ImageGeometry& geometry = shown[ImageKind::restored]->host().geometry;
  const PlanePlacement placement = PlanePlacement::on_sky(geometry);
  const Plot plot(std::string("plot.") + title_of(kind), below_heading(area),
                  {.home = placement.bounds(geometry),
                   .flipped = geometry.scale_rad > 0,
                   .square = true,
                   .hugs_home = true,
                   .left_margin = sky_margin(state, first_in_row)},
                  state.sky_view, state.tool == Tool::pan || state.tool == Tool::lasso);
  if (!plot.usable()) return;
  const bool is_blank =
      shown.blank && (kind != ImageKind::restored || shown.moment == live::MomentKind::none);
  SkyPicture picture = shown[kind] && !is_blank ? picture_of(state, kind)
                                                : SkyPicture{.frame = SkyFrame::of(*shown.data)};
  const Area& frame = plot.area();
  picture.corner = plot.to_value({frame.low.x, frame.high.y});
  picture.opposite = plot.to_value({frame.high.x, frame.low.y});
  picture.coordinates = state.display.sky_coordinates && picture.frame.centre;
  auto [x, y] = picture.axes(geometry.scale_rad, {frame.width() / em(6), frame.height() / em(4)});
  y.labelled = first_in_row;
  plot.draw_axes(x, y);
  const std::optional<Point> pointer = plot.pointer();
  if (pointer) state.sky_pointer = pointer;
  if (!picture.plane) {
    plot.fill_background();
    draw_heading(plot, title_for(shown, kind), "");
    placeholder(frame, is_blank ? "This plane is blank." : "Run or step CLEAN to make a model.");
    return sky_tools(state, kind, plot);
  }
  plot.clipped([&] {
    draw_plane(state.painter, plot, picture.plane, placement, picture.style);
    if (shown.mask && kind != ImageKind::psf)
      draw_mask_edge(state.painter, plot, shown.mask, placement);
    sky_overlays(state, plot, picture);
  });
  plot.draw_colour_bar(picture.style.stretch, picture.style.palette, picture.unit);
  WidgetNotes& notes = widget_notes();
  draw_heading(plot, title_for(shown, kind),
               notes.texts[std::string("caption.") + title_of(kind)] =
                   caption_for(shown, kind, picture.unit));
  notes.texts[std::string("limits.") + title_of(kind)] =
      fmt::format("{} {}", picture.style.stretch.low, picture.style.stretch.high);
  if (shown.share < 1) {
    const std::string text =
        fmt::format("Preview from {:.2g} % of the samples{}", 100 * shown.share,
                    shown.options.has_planes() ? ", as one plane" : "");
    plot.label(notes.texts["preview"] = text, {0.5, 0}, colours::warning);
  } else if (kind == ImageKind::restored && shown.beam && frame.width() > em(22)) {
    plot.label(beam_caption(*shown.beam), {1, 1}, colours::quiet);
  }
  if (pointer) state.readout = read_out(*picture.plane, picture.frame, *pointer, picture.unit);
  picture.title = figure_title(shown, kind);
  state.pictures.push_back(std::move(picture));
  sky_tools(state, kind, plot);
}

}  // namespace uvsplat::viewer
