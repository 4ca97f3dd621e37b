#include "engine/formats/fits/single_dish.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/fits/fits_units.hpp"
#include "engine/formats/fits/planes_in_band.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/spectral/channel_grid.hpp"
#include "engine/spectral/channel_runs.hpp"
#include "engine/spectral/common_beam.hpp"

namespace uvsplat {
namespace {

constexpr float not_mapped = std::numeric_limits<float>::quiet_NaN();
/// A continuum image serves frequencies that differ from its own by up to this share.
constexpr double max_continuum_offset = 0.1;
/// Of a channel. The mean of that part stands for all of it.
constexpr double min_covered_share = 0.97;

/// By Catmull-Rom splines, since straight lines would widen a beam of three pixels. Beside a blank
/// pixel it takes the nearest.
float cubic_pixel(const HostImage& image, Point place) {
  const float nearest = nearest_pixel(image, place, not_mapped);
  if (std::isnan(nearest)) return nearest;
  const auto weights = [](double position) {
    const double t = position - std::floor(position);
    return std::array{((2 - t) * t - 1) * t / 2, ((3 * t - 5) * t * t + 2) / 2,
                      ((4 - 3 * t) * t + 1) * t / 2, (t - 1) * t * t / 2};
  };
  const auto along_x = weights(place.x);
  const auto along_y = weights(place.y);
  double sum = 0;
  for (int j = 0; j < 4; ++j) {
    const int y =
        std::clamp(static_cast<int>(std::floor(place.y)) + j - 1, 0, image.geometry.height - 1);
    for (int i = 0; i < 4; ++i) {
      const int x =
          std::clamp(static_cast<int>(std::floor(place.x)) + i - 1, 0, image.geometry.width - 1);
      sum += along_x[i] * along_y[j] * image.at(x, y);
    }
  }
  return std::isfinite(sum) ? static_cast<float>(sum) : nearest;
}

}  // namespace

SingleDish::SingleDish(const std::filesystem::path& path, const Observation& observation)
    : reader_(path),
      observation_(observation),
      planes_(planes_in_frame_of(reader_.list(), observation)),
      beams_(reader_.beams()),
      is_cube_(std::ranges::count(planes_, planes_.front().product, &FitsPlane::product) > 1) {
  if (!reader_.grid().sky)
    reject_input(path, "has no coordinates on the sky; give it CTYPE, CRVAL, CRPIX and CDELT");
  if (beams_.empty()) reject_input(path, "gives no beam; add BMAJ, BMIN and BPA, in degrees");
  jy_per_sr(planes_.front(), observation.centre_frequency_hz);
}

double SingleDish::jy_per_sr(const FitsPlane& plane, double band_hz) const {
  const std::string& given = reader_.grid().unit;
  // Such as "K (Tmb)".
  std::string unit(trimmed(given.substr(0, given.find_first_of("(["))));
  const std::string bare = lower_case(unit);
  if (bare == "k" || bare == "kelvin" || bare == "mk")
    return (bare == "mk" ? 1e-3 : 1) / kelvin_per_jansky(1, plane.frequency_hz.value_or(band_hz));
  if (bare.find("beam") != std::string::npos) {
    const std::string flux = unit.substr(0, unit.find_first_of("/ ."));
    if (const auto jy = unit_factor(standard_unit(flux), "Jy"); jy && !flux.empty())
      return *jy / solid_angle_sr(beams_[plane.index]);
  }
  if (bare == "jy/pixel" || bare == "jy/pix")
    return 1 / reader_.grid().sky->area_sr(reader_.grid().reference);
  if (const auto jy = unit_factor(standard_unit(unit), "Jy/sr"); jy && !unit.empty()) return *jy;
  reject_input(reader_.path(), fmt::format("its BUNIT is '{}'; convert it to Jy/beam or K, and set "
                                           "BUNIT to that",
                                           given));
}

bool SingleDish::check_coverage(std::span<const ChannelEdges> bands, Product first,
                                const ImageGeometry& geometry) const {
  std::vector<ChannelEdges> own;
  for (const FitsPlane& plane : planes_) {
    if (plane.product == first) own.push_back(plane.band);
  }
  if (own.empty()) {
    reject_input(reader_.path(), fmt::format("has no plane of {}; name a file that has, or choose "
                                             "another --pol",
                                             name_of(first)));
  }
  const SpectralAxis axis{is_cube_ ? observation_.line : VelocityScale(),
                          observation_.spectral_frame};
  const bool is_line = bands.size() > 1 && bands.front().width_hz() < 1e-3 * bands.front().low_hz;
  if (is_line && !is_cube_)
    reject_input(reader_.path(), "has one channel, and a line cube needs a cube; name one");
  for (const ChannelEdges band : bands) {
    double covered = 0;
    for (const PlaneShare& part : planes_in_band(planes_, first, band)) covered += part.share;
    const double offset =
        planes_.front().frequency_hz.value_or(band.middle_hz()) / band.middle_hz() - 1;
    if (is_cube_ ? covered >= min_covered_share : std::abs(offset) <= max_continuum_offset)
      continue;
    reject_input(
        reader_.path(),
        fmt::format("covers {}, and so misses some of the channel of {}; image a range within it",
                    axis.describe(merged(own)), axis.describe({band})));
  }
  const SkyMap sky = reader_.grid().sky->in_frame_of(observation_.phase_centre);
  const UprightGrid grid{geometry, observation_.phase_centre};
  const Bounds mapped{{-0.5, -0.5},
                      {reader_.grid().geometry.width - 0.5, reader_.grid().geometry.height - 0.5}};
  const auto covers = [&](Point pixel) {
    const auto direction = grid.direction_at(pixel);
    const auto place = direction ? sky.pixel_at(*direction) : std::nullopt;
    return place && mapped.contains(*place);
  };
  if (!covers(grid.reference)) {
    reject_input(reader_.path(),
                 fmt::format("is centred {} from the image, and does not cover its middle; name a "
                             "map of this field",
                             format_angle(separation_rad(middle_of(sky, reader_.grid().geometry),
                                                         observation_.phase_centre))));
  }
  const Point far{geometry.width - 1.0, geometry.height - 1.0};
  return covers({}) && covers(far) && covers({0, far.y}) && covers({far.x, 0});
}

std::optional<SingleDish::View> SingleDish::view(ChannelEdges band, Product product,
                                                 const ImageGeometry& geometry) const {
  std::vector<PlaneShare> parts = planes_in_band(planes_, product, band);
  const auto only = std::ranges::find(planes_, product, &FitsPlane::product);
  if (!is_cube_ && only != planes_.end()) parts = {{&*only, 1}};
  if (parts.empty()) return {};
  double total = 0;
  for (const PlaneShare& part : parts) total += part.share;
  HostImage mean(reader_.grid().geometry);
  std::unique_lock lock(reading_);
  for (const auto& [plane, share] : parts) {
    const HostImage pixels = reader_.read_as_stored(*plane);
    const auto factor = static_cast<float>(share / total * jy_per_sr(*plane, band.middle_hz()));
    for (std::size_t i = 0; i < mean.pixels.size(); ++i)
      mean.pixels[i] += std::isinf(pixels.pixels[i]) ? not_mapped : factor * pixels.pixels[i];
  }
  const SkyMap sky = reader_.grid().sky->in_frame_of(observation_.phase_centre);
  lock.unlock();
  return View{regrid(sky, {geometry, observation_.phase_centre}, not_mapped,
                     [&](Point place) { return cubic_pixel(mean, place); }),
              beams_[parts[parts.size() / 2].plane->index]};
}

}  // namespace uvsplat
