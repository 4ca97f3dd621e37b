#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

Axis spectral_axis(const live::Cube& cube) {
  const std::string frame = cube.frame.empty() ? "" : printable(cube.frame) + ", ";
  if (cube.line.rest_hz > 0)
    return {fmt::format("{} velocity ({}km/s)", cube.line.optical ? "Optical" : "Radio", frame),
            1e3};
  return cube.channels.front().frequency_hz < 1e9 ? Axis{"Frequency (MHz)", 1e6}
                                                  : Axis{"Frequency (GHz)", 1e9};
}

/// At one place, or within an outline: there the flux density, where the unit has one, or else the
/// mean.
SpectrumPicture spectrum_of(const live::Snapshot& shown, const std::vector<Point>& places) {
  const live::Cube& cube = *shown.cube;
  const live::Plane& plane = *shown[live::ImageKind::restored];
  const ImageGeometry& geometry = plane.host().geometry;
  std::string unit = shown.data->picture ? printable(shown.data->picture->unit) : "Jy/beam";
  SpectrumPicture spectrum{.x = spectral_axis(cube)};
  std::vector<std::size_t> pixels;
  if (places.size() > 1) {
    pixels = live::pixels_within(Polygon(places), geometry);
    spectrum.title = fmt::format("Region of {} pixels", with_commas(pixels.size()));
  } else if (const auto pixel =
                 read_pixel(plane, PlanePlacement::on_sky(geometry), places.front())) {
    pixels = {static_cast<std::size_t>(pixel->y) * geometry.width + pixel->x};
    spectrum.title = fmt::format("Pixel ({}, {})", pixel->x, pixel->y);
  }
  const bool sums = places.size() > 1 &&
                    std::ranges::any_of(cube.channels, [&](const live::Cube::Channel& channel) {
                      return live::pixels_per_jansky(unit, channel.beam, geometry).has_value();
                    });
  double largest = 0;
  for (const live::Cube::Channel& channel : cube.channels) {
    double sum = 0;
    double count = 0;
    for (const std::size_t pixel : pixels) {
      if (!channel.image || !std::isfinite(channel.image->pixels[pixel])) continue;
      sum += channel.image->pixels[pixel];
      ++count;
    }
    const double level =
        count == 0
            ? NAN
            : sum / (sums ? live::pixels_per_jansky(unit, channel.beam, geometry).value_or(NAN)
                          : count);
    spectrum.points.push_back({cube.line.rest_hz > 0 ? cube.line.velocity_m_s(channel.frequency_hz)
                                                     : channel.frequency_hz,
                               level});
    largest = std::max(largest, std::abs(level));
  }
  const DisplayUnit shown_unit = brightness_unit_for(largest, sums ? "Jy" : unit);
  spectrum.y = {fmt::format("{} ({})", sums ? "Flux density" : "Brightness", shown_unit.name),
                shown_unit.size};
  return spectrum;
}

}  // namespace

void spectrum_panel(State& state, const Area& area) {
  const live::Snapshot& shown = *state.shown;
  if (!shown.cube)
    return placeholder(area, "A spectrum needs several channels. Choose them under Data, Planes.");
  const live::SkyShape* region = held_shape(state);
  if (region == nullptr && !state.sky_pointer)
    return placeholder(area, "Point at an image, or draw a region on it.");
  const std::vector<Point> question =
      region ? region->outline.corners() : std::vector{*state.sky_pointer};
  const SpectrumPicture& spectrum =
      state.spectra.get(shown.cube, question, [&] { return spectrum_of(shown, question); });
  state.spectrum = &spectrum;
  View fixed;
  const Plot plot("plot.spectrum", area, {.home = spectrum.bounds(), .has_colour_bar = false},
                  fixed, false);
  if (!plot.usable()) return;
  plot.fill_background();
  const auto [low, high] = spectrum.bounds();
  plot.outline(std::array{Point{low.x, 0}, Point{high.x, 0}}, colours::rule, false);
  if (shown.plane.channel >= 0 && shown.plane.channel < std::ssize(spectrum.points) &&
      shown.moment == live::MomentKind::none) {
    const double at = spectrum.points[shown.plane.channel].x;
    plot.outline(std::array{Point{at, low.y}, Point{at, high.y}}, colours::warning, false);
  }
  for (const std::vector<Point>& piece : spectrum.steps())
    plot.outline(piece, colours::accent, false);
  plot.draw_axes(spectrum.x, spectrum.y);
  plot.label(widget_notes().texts["spectrum"] = spectrum.title, {0, 0});
  const auto at = plot.pointer();
  if (!at) return;
  const auto nearest = std::ranges::min_element(
      spectrum.points, {}, [&](Point point) { return std::abs(point.x - at->x); });
  const auto channel = static_cast<int>(nearest - spectrum.points.begin());
  state.readout =
      fmt::format("Channel {}: {} {:.7g}, {} {:.4g}. Click to show it.", channel, spectrum.x.title,
                  nearest->x / spectrum.x.unit, spectrum.y.title, nearest->y / spectrum.y.unit);
  if (!plot.clicked()) return;
  state.request.plane = {shown.plane.interval, channel, shown.plane.product};
  state.request.moment = live::MomentKind::none;
}

}  // namespace uvsplat::viewer
