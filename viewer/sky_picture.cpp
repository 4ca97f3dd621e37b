#include "viewer/sky_picture.hpp"

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/units.hpp"
#include "viewer/live/mask_drawing.hpp"

namespace uvsplat::viewer {

SkyFrame SkyFrame::of(const live::OpenData& data) {
  if (!data.picture) return {data.observation.phase_centre};
  const FitsImage& file = *data.picture;
  return {file.image.geometry.scale_rad > 0 ? file.direction : std::nullopt,
          live::offset_of(file.image.geometry, {file.reference_x, file.reference_y})};
}

Point SkyFrame::place_of(Point offset, const SkyFrame& other) const {
  Point own = other.from_centre(offset);
  if (centre && other.centre && centre != other.centre) {
    const DirectionCosines cosines =
        cosines_of(in_frame_of(direction_at(own.x, own.y, *other.centre), *centre), *centre);
    own = {cosines.l, cosines.m};
  }
  return {own.x + centre_offset.x, own.y + centre_offset.y};
}

std::pair<Axis, Axis> SkyPicture::axes(double scale_rad, Point ticks) const {
  if (scale_rad == 0) return {{"x (pixels)"}, {"y (pixels)"}};
  const DisplayUnit angle = angle_unit_for(std::max(std::abs(corner.x), std::abs(opposite.x)));
  Axis x{fmt::format("East ({})", angle.name), angle.size};
  Axis y{fmt::format("North ({})", angle.name), angle.size};
  if (!coordinates) return {x, y};
  const Point start = frame.from_centre(corner);
  x.ticks = sky_ticks(*frame.centre, SkyAxis::right_ascension, start,
                      frame.from_centre({opposite.x, corner.y}), std::max(ticks.x, 2.5));
  y.ticks = sky_ticks(*frame.centre, SkyAxis::declination, start,
                      frame.from_centre({corner.x, opposite.y}), std::max(ticks.y, 2.5));
  const SkyDirection& centre = *frame.centre;
  const std::string system = centre.frame == "FK5" && centre.equinox
                                 ? fmt::format("J{:g}", *centre.equinox)
                                 : centre.frame;
  if (!x.ticks.empty()) x.title = fmt::format("Right ascension ({})", system);
  if (!y.ticks.empty()) y.title = fmt::format("Declination ({})", system);
  return {x, y};
}

Bounds SpectrumPicture::bounds() const {
  std::vector<Point> all{{points.front().x, 0}};
  for (const Point& point : points) all.push_back({point.x, std::isfinite(point.y) ? point.y : 0});
  const Bounds tight = Bounds::of(all);
  const Point margin{tight.width() > 0 ? tight.width() / 2 / (std::ssize(points) - 1.0) : 1,
                     tight.height() > 0 ? 0.08 * tight.height() : 1};
  return {{tight.low.x - margin.x, tight.low.y - margin.y},
          {tight.high.x + margin.x, tight.high.y + 2.5 * margin.y}};
}

std::vector<std::vector<Point>> SpectrumPicture::steps() const {
  std::vector<std::vector<Point>> pieces(1);
  for (std::size_t i = 0; i < points.size() && points.size() > 1; ++i) {
    const auto [at, level] = points[i];
    if (!std::isfinite(level)) {
      pieces.emplace_back();
      continue;
    }
    const double before = i > 0 ? points[i - 1].x : 2 * at - points[i + 1].x;
    const double after = i + 1 < points.size() ? points[i + 1].x : 2 * at - before;
    pieces.back().insert(pieces.back().end(),
                         {{(before + at) / 2, level}, {(at + after) / 2, level}});
  }
  return pieces;
}

std::vector<Point> beam_outline(const Beam& beam) {
  const double sine = std::sin(beam.position_angle_rad);
  const double cosine = std::cos(beam.position_angle_rad);
  std::vector<Point> outline(48);
  for (std::size_t i = 0; i < outline.size(); ++i) {
    const double angle = -2 * pi * static_cast<double>(i) / static_cast<double>(outline.size());
    const double along = beam.major_rad / 2 * std::cos(angle);
    const double across = beam.minor_rad / 2 * std::sin(angle);
    outline[i] = {along * sine + across * cosine, along * cosine - across * sine};
  }
  return outline;
}

}  // namespace uvsplat::viewer
