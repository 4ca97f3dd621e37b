#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/plot/captions.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using live::ImageKind;

bool is_not_brightness(const live::Snapshot& shown, ImageKind kind) {
  return kind == ImageKind::restored &&
         (shown.shows_index() || shown.moment == live::MomentKind::velocity ||
          shown.moment == live::MomentKind::dispersion);
}

Stretch own_stretch(State& state, ImageKind kind) {
  const Display& display = state.display;
  const live::SharedPlane& plane = (*state.shown)[kind];
  const ImageLevels& levels = plane->levels;
  Stretch stretch = automatic_stretch(levels, display.stretch);
  double percentile = display.percentile;
  // These have no noise about zero to stretch from.
  if (is_not_brightness(*state.shown, kind)) {
    stretch = {.low = levels.median - 2, .high = levels.median + 2};
    if (percentile == 0 && !state.shown->shows_index()) percentile = 98;
  }
  if (percentile > 0) {
    const auto [low, high] = percentile == 100
                                 ? std::pair(levels.minimum, levels.maximum)
                                 : state.limits[static_cast<int>(kind)].get(plane, percentile, [&] {
                                     return percentile_limits(plane->host(), percentile);
                                   });
    if (high > low) std::tie(stretch.low, stretch.high) = std::pair(low, high);
  }
  if (display.map != ColourMap::blue_red || is_not_brightness(*state.shown, kind)) return stretch;
  const double reach = std::max(std::abs(stretch.low), std::abs(stretch.high));
  return {stretch.kind == StretchKind::asinh ? stretch.kind : StretchKind::linear, -reach, reach,
          stretch.softening};
}

Stretch stretch_for(State& state, ImageKind kind) {
  const Display& display = state.display;
  Stretch stretch = own_stretch(state, kind);
  std::optional<Stretch>& locked = state.locked_stretches[static_cast<int>(kind)];
  if (!display.locked ||
      (locked && locked->kind != stretch.kind && unit_of(*state.shown, kind).ends_with("beam")))
    locked.reset();
  const bool is_channel =
      kind != ImageKind::restored ||
      (state.shown->moment == live::MomentKind::none && !state.shown->shows_index());
  if (display.locked && is_channel) stretch = *(locked = locked.value_or(stretch));
  if (kind == ImageKind::psf || kind == ImageKind::model ||
      (kind != ImageKind::restored && state.shown->moment != live::MomentKind::none))
    return stretch;
  const double low = display.typed_limits[0].value_or(stretch.low);
  const double high = display.typed_limits[1].value_or(stretch.high);
  if (high > low) std::tie(stretch.low, stretch.high) = std::pair(low, high);
  return stretch;
}

/// A picture with no noise still gets contours, from a thousandth of its peak.
double lowest_contour(const Display& display, const live::Plane& plane) {
  const double peak = std::abs(plane.levels.maximum);
  return display.contour_sigma *
         (plane.levels.noise > 0 ? std::max(plane.levels.noise, 2e-4 * peak) : 0.01 * peak);
}

ContourLayer overlay_for(const State& state, const SkyFrame& frame) {
  const ContourSource source = state.display.contour_source;
  if (source == ContourSource::own) return {};
  constexpr std::array kinds{ImageKind::dirty, ImageKind::residual, ImageKind::restored};
  const bool is_pinned = source == ContourSource::pinned;
  const live::SharedPlane& plane =
      is_pinned ? state.pinned.plane : (*state.shown)[kinds.at(static_cast<int>(source) - 1)];
  if (!plane) return {};
  PlanePlacement placement = PlanePlacement::on_sky(plane->host().geometry);
  if (is_pinned) {
    const Point centre = frame.place_of({}, state.pinned.frame);
    placement.origin = {placement.origin.x + centre.x, placement.origin.y + centre.y};
  }
  return {plane, placement, lowest_contour(state.display, *plane)};
}

}  // namespace

SkyPicture picture_of(State& state, ImageKind kind) {
  const live::Snapshot& shown = *state.shown;
  const Display& display = state.display;
  SkyPicture picture{.plane = shown[kind], .frame = SkyFrame::of(*shown.data)};
  const bool is_velocity =
      kind == ImageKind::restored && shown.moment == live::MomentKind::velocity;
  const bool sparse = kind == ImageKind::model;
  const bool has_own_contours = display.contours && display.contour_source == ContourSource::own &&
                                !sparse && !is_not_brightness(shown, kind);
  picture.style = {
      .stretch = stretch_for(state, kind),
      .palette = palette_of(is_velocity ? ColourMap::blue_red : display.map, display.inverted),
      .smooth = display.smooth && !is_not_brightness(shown, kind),
      .sparse = sparse,
      .lowest_contour = has_own_contours ? lowest_contour(display, *picture.plane) : 0};
  // Neighbours share a unit. The lower ticks need the smaller one sooner than the peak does.
  double largest = 0;
  for (const ImageKind other : live::image_kinds) {
    if (other != kind && (!shown[other] || !display.images[static_cast<int>(other)] ||
                          unit_of(shown, other) != unit_of(shown, kind)))
      continue;
    const Stretch stretch = stretch_for(state, other);
    largest = std::max({largest, std::abs(stretch.low), std::abs(stretch.high)});
  }
  picture.unit = brightness_unit_for(largest / 9, unit_of(shown, kind));
  if (!sparse && picture.plane->host().geometry.scale_rad > 0) picture.beam = shown.beam;
  if (display.contours && kind != ImageKind::psf)
    picture.overlay = overlay_for(state, picture.frame);
  for (const live::SkyShape& region : state.request.regions)
    picture.regions.push_back(region.outline);
  return picture;
}

}  // namespace uvsplat::viewer
