#include "viewer/live/cube.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compute/smoothing.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/spectral/common_beam.hpp"
#include "viewer/live/mask_drawing.hpp"

namespace uvsplat::live {
namespace {

bool is_blank(const Cube::Channel& channel) {
  return !channel.image ||
         std::ranges::all_of(channel.image->pixels, [](float pixel) { return std::isnan(pixel); });
}

/// Blank pixels count as zero, and then become `blank`.
HostImage in_common_beam(const HostImage& image, const std::optional<Beam>& own,
                         const std::optional<Beam>& common, float blank) {
  HostImage made = image;
  std::ranges::replace_if(made.pixels, [](float pixel) { return !std::isfinite(pixel); }, 0);
  if (own && common && own != common) {
    made = smoothed(made, smoothing_between(*own, *common, image.geometry.scale_rad),
                    solid_angle_sr(*common) / solid_angle_sr(*own));
  }
  std::ranges::transform(
      image.pixels, made.pixels, made.pixels.begin(),
      [&](float before, float now) { return std::isfinite(before) ? now : blank; });
  return made;
}

}  // namespace

bool Cube::operator==(const Cube& other) const {
  return std::ranges::equal(channels, other.channels, [](const Channel& a, const Channel& b) {
    return a.image == b.image && a.beam == b.beam;
  });
}

std::shared_ptr<const Cube> read_cube(const OpenData& data, const PlaneList& planes,
                                      std::size_t product, const RunContext& context) {
  PlaneList own = planes;
  std::erase_if(own, [&](const NamedPlane& plane) { return plane.id.product != product; });
  const std::size_t bytes = own.size() * data.picture->image.pixels.size() * sizeof(float);
  if (own.size() < 2 || !data.cube.planes.front().frequency_hz || bytes > host_memory_bytes() / 4)
    return nullptr;
  const auto cube = std::make_shared<Cube>(Cube{{}, data.cube.line, data.cube.spectral_frame});
  for (const NamedPlane& named : own) {
    context.progress("reading",
                     static_cast<double>(named.id.channel) / static_cast<double>(own.size()));
    const FitsPlane& plane = data.cube.planes[named.place_in_file];
    const auto image =
        std::make_shared<HostImage>(read_fits_image(data.source.inputs.front(), plane).image);
    cube->channels.push_back(
        {image, image, data.beam_of(plane), plane.frequency_hz.value_or(0), plane.band});
  }
  return cube;
}

std::pair<Moments, std::optional<Beam>> make_moments(const Cube& cube, const RunContext& context) {
  std::vector<Beam> beams;
  ImageGeometry geometry;
  for (const Cube::Channel& channel : cube.channels) {
    if (channel.image) geometry = channel.image->geometry;
    if (!is_blank(channel) && channel.beam && geometry.scale_rad > 0)
      beams.push_back(*channel.beam);
  }
  const std::optional<Beam> common =
      beams.empty() ? std::nullopt : std::optional(common_beam(beams));
  MomentMaps maps(geometry, [](int /*channel*/, const HostImage& /*mask*/) {});
  double done = 0;
  for (const Cube::Channel& channel : cube.channels) {
    context.progress("moments", done++ / static_cast<double>(cube.channels.size()));
    const VelocityScale& line = cube.line;
    MomentPlane plane{
        line.velocity_m_s(channel.frequency_hz) / 1e3,
        (line.velocity_m_s(channel.band.low_hz) - line.velocity_m_s(channel.band.high_hz)) / 1e3};
    if (!is_blank(channel)) {
      plane.brightness = in_common_beam(*channel.image, channel.beam, common, NAN);
      plane.flat = in_common_beam(*channel.flat, channel.beam, common, 0);
      plane.smoothed = smoothed(
          plane.flat, common ? covariance_of(*common, geometry.scale_rad) : Covariance{2, 0, 2});
    }
    maps.add(std::move(plane));
  }
  return {maps.finish(), common};
}

std::vector<std::size_t> pixels_within(const Polygon& outline, const ImageGeometry& geometry) {
  const bool has_scale = geometry.scale_rad > 0;
  Bounds box = outline.bounds();
  if (has_scale)
    box = Bounds::of(std::array{pixel_of(geometry, box.low), pixel_of(geometry, box.high)});
  const auto index = [](double place, int size) {
    return static_cast<int>(std::clamp(std::ceil(place), 0.0, 1.0 * size));
  };
  std::vector<std::size_t> pixels;
  for (int y = index(box.low.y, geometry.height); y < index(box.high.y, geometry.height); ++y) {
    for (int x = index(box.low.x, geometry.width); x < index(box.high.x, geometry.width); ++x) {
      const Point place = has_scale ? Point{geometry.l(x), geometry.m(y)} : Point{1.0 * x, 1.0 * y};
      if (geometry.on_sky(x, y) && outline.contains(place))
        pixels.push_back(static_cast<std::size_t>(y) * geometry.width + x);
    }
  }
  return pixels;
}

std::optional<double> pixels_per_jansky(std::string_view unit, const std::optional<Beam>& beam,
                                        const ImageGeometry& geometry) {
  if (lower_case(unit).starts_with("jy/pixel")) return 1;
  if (!lower_case(unit).starts_with("jy/beam") || !beam || geometry.scale_rad == 0) return {};
  return solid_angle_sr(*beam) / (geometry.scale_rad * geometry.scale_rad);
}

}  // namespace uvsplat::live
