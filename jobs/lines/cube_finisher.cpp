#include "jobs/lines/cube_finisher.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "compute/smoothing.hpp"
#include "engine/clean/restore.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "jobs/image/planes/plane_finisher.hpp"
#include "jobs/image/planes/slice_reader.hpp"

namespace uvsplat {
namespace {

/// Of the planes that are finished side by side.
constexpr double max_open_bytes = 200e6;
constexpr int images_of_open_plane = 8;

/// With the flux that it had.
HostImage in_beam(HostImage image, const Beam& own, const Beam& wanted) {
  if (own == wanted) return image;
  return smoothed(image, smoothing_between(own, wanted, image.geometry.scale_rad),
                  solid_angle_sr(wanted) / solid_angle_sr(own));
}

PlaneLabel as_role(PlaneLabel label, ImageRole role, const std::optional<Beam>& beam) {
  label.role = role;
  label.beam = beam;
  return label;
}

/// How many of the first product's channels are blank, between some that are not.
std::ptrdiff_t count_gaps(std::vector<const PlaneLabel*> planes) {
  std::erase_if(planes, [](const PlaneLabel* plane) {
    return plane->id.channel == mfs_channel || plane->id.product > 0 || plane->weight == 0;
  });
  return planes.empty()
             ? 0
             : planes.back()->id.channel - planes.front()->id.channel + 1 - std::ssize(planes);
}

}  // namespace

CubeFinisher::CubeFinisher(const ImagingOptions& options, const PlaneLayout& layout,
                           const ImageGeometry& geometry, const RunContext& context)
    : options_(options),
      layout_(layout),
      held_role_(options.deconvolves() ? ImageRole::residual : ImageRole::dirty),
      held_(scratch_folder(options)) {
  if (options.feather.empty()) return;
  single_dish_.emplace(options.feather, layout.observation());
  if (single_dish_->check_coverage(layout.bands(), options.data.selection.products.front(),
                                   geometry))
    return;
  context.warning(
      fmt::format("{} does not cover the whole image, and adds nothing beyond its edges",
                  options.feather.string()));
}

bool CubeFinisher::remakes(PlaneId id) const {
  return single_dish_ || (options_.common_beam && id.channel != mfs_channel);
}

bool CubeFinisher::passes(const PlaneLabel& label, const HostImage& pixels) {
  using enum ImageRole;
  const bool is_summed =
      options_.moments && label.id.channel != mfs_channel && label.id.product == 0;
  if (!is_summed && !remakes(label.id)) return true;
  if (label.role == held_role_ || label.role == model || label.role == beam)
    held_.hold(label, pixels);
  return !remakes(label.id) ||
         (label.role != held_role_ && label.role != image && label.role != image_pb);
}

std::optional<Beam> CubeFinisher::choose_beam(const Labels& planes,
                                              const RunContext& context) const {
  Labels shown = planes;
  std::erase_if(shown, [](const PlaneLabel* plane) {
    return plane->id.channel == mfs_channel || plane->weight == 0 || !plane->beam;
  });
  if (shown.empty() || !(options_.common_beam || options_.moments)) return {};
  std::ranges::sort(shown, {},
                    [](const PlaneLabel* plane) { return solid_angle_sr(*plane->beam); });
  std::vector<Beam> beams(shown.size());
  std::ranges::transform(shown, beams.begin(),
                         [](const PlaneLabel* plane) { return *plane->beam; });
  const Beam common = common_beam(beams);
  context.notice(fmt::format("The common beam is {} x {}, at a position angle of {:.1f} deg",
                             format_angle(common.major_rad), format_angle(common.minor_rad),
                             common.position_angle_rad / degree_rad));
  constexpr double surprising_growth = 1.5;
  const double growth = solid_angle_sr(common) / solid_angle_sr(beams[beams.size() / 2]);
  if (growth > surprising_growth) {
    context.warning(
        fmt::format("the common beam has {:.2g} times the area of a typical channel's; "
                    "channel {} has the largest, and may be worth leaving out",
                    growth, shown.back()->id.channel));
  }
  return common;
}

/// The array's image loses what the dish sees of it, and gains the dish's own.
void CubeFinisher::feather(const PlaneLabel& label, const Beam& beam, HostImage& image) const {
  const Product product = options_.data.selection.products[label.id.product];
  const auto dish = single_dish_->view(label.band, product, image.geometry);
  if (!dish) return;
  const HostImage seen =
      smoothed(image, smoothing_between(beam, dish->beam, image.geometry.scale_rad));
  // The image has even noise, and so shows the sky times the primary beam.
  const HostImage response =
      options_.has_beam_image() ? held_.read(label.id, ImageRole::beam) : HostImage();
  const auto beam_sr = static_cast<float>(solid_angle_sr(beam));
  for (std::size_t i = 0; i < image.pixels.size(); ++i) {
    const float own = beam_sr * dish->brightness.pixels[i];
    if (!std::isnan(own))
      image.pixels[i] += own * (response.pixels.empty() ? 1 : response.pixels[i]) - seen.pixels[i];
  }
}

HostImage CubeFinisher::restored_with(const PlaneLabel& label, const Beam& beam,
                                      HostImage* residual) const {
  HostImage image = in_beam(held_.read(label.id, held_role_), *label.beam, beam);
  if (!options_.deconvolves()) return image;
  if (residual != nullptr) *residual = image;
  image = restore(held_.read(label.id, ImageRole::model), std::move(image), beam);
  if (single_dish_) feather(label, beam, image);
  return image;
}

HostImage CubeFinisher::true_sky(PlaneId id, const HostImage& image) const {
  if (!options_.has_beam_image()) return image;
  return divided_by_beam(image, held_.read(id, ImageRole::beam), options_.beam_limit);
}

MomentPlane CubeFinisher::moment_plane(const PlaneLabel& label, const Beam& beam,
                                       HostImage image) const {
  const VelocityScale& line = label.observation.line;
  const double hz = label.observation.centre_frequency_hz;
  MomentPlane plane{
      line.velocity_m_s(hz) / 1e3,
      (line.velocity_m_s(label.band.low_hz) - line.velocity_m_s(label.band.high_hz)) / 1e3};
  if (label.weight == 0) return plane;
  plane.brightness = true_sky(label.id, image);
  if (options_.kelvin) {
    const auto factor = static_cast<float>(kelvin_per_jansky(solid_angle_sr(beam), hz));
    for (float& pixel : plane.brightness.pixels) pixel *= factor;
  }
  for (int y = 0; y < image.geometry.height; ++y)
    fill_beyond_horizon(image.geometry, y, &plane.brightness.at(0, y), NAN);
  plane.smoothed = smoothed(image, covariance_of(beam, image.geometry.scale_rad));
  plane.flat = std::move(image);
  return plane;
}

CubeFinisher::Finished CubeFinisher::finish_plane(const PlaneLabel& label,
                                                  const std::optional<Beam>& common) const {
  const bool is_channel = label.id.channel != mfs_channel;
  const bool is_blank = label.weight == 0;
  const std::optional<Beam> beam = options_.common_beam && is_channel ? common : label.beam;
  Finished done;
  HostImage image;
  if (remakes(label.id)) {
    HostImage residual = is_blank ? blank_image(held_.geometry()) : HostImage();
    image = is_blank ? residual : restored_with(label, *beam, &residual);
    const auto add = [&](ImageRole role, HostImage pixels) {
      done.images.emplace_back(as_role(label, role, beam), std::move(pixels));
    };
    if (options_.deconvolves()) add(ImageRole::residual, std::move(residual));
    add(options_.deconvolves() ? ImageRole::image : ImageRole::dirty, image);
    if (options_.has_beam_image()) add(ImageRole::image_pb, true_sky(label.id, image));
  }
  if (!options_.moments || !is_channel || label.id.product > 0) return done;
  // Only janskys of one beam can be added up.
  if (!is_blank && !options_.common_beam) image = restored_with(label, *common, nullptr);
  done.for_moments = moment_plane(label, common.value_or(Beam()), std::move(image));
  return done;
}

void CubeFinisher::finish_interval(const Labels& planes, const PlaneSink& sink,
                                   const RunContext& context) const {
  const std::optional<Beam> common = choose_beam(planes, context);
  const int interval = planes.front()->id.interval;
  std::optional<MomentMaps> moments;
  if (options_.moments) {
    moments.emplace(held_.geometry(), [&](int channel, const HostImage& mask) {
      sink(as_role(held_.planes().at({interval, channel}), ImageRole::moment_mask, {}), mask);
    });
  }
  const double plane_bytes =
      images_of_open_plane * sizeof(float) * static_cast<double>(held_.geometry().pixels());
  const double room = std::min(max_open_bytes, options_.memory_budget() / 8);
  const auto max_open =
      static_cast<std::size_t>(std::clamp(room / plane_bytes, 1.0, 2.0 * thread_count()));
  std::vector<Finished> open(max_open);
  parallel_in_order(
      planes.size(), max_open,
      [&](std::size_t i) { open[i % max_open] = finish_plane(*planes[i], common); },
      [&](std::size_t i) {
        context.progress("finishing the cube",
                         static_cast<double>(i) / static_cast<double>(planes.size()));
        Finished done = std::exchange(open[i % max_open], {});
        for (const auto& [label, image] : done.images) sink(label, image);
        if (done.for_moments) moments->add(std::move(*done.for_moments));
      });
  if (!moments) return;
  const Moments maps = moments->finish();
  if (const std::ptrdiff_t gaps = count_gaps(planes); gaps > 0) {
    context.warning(fmt::format("the cube has {} within it, so the moments lack any emission there",
                                counted(gaps, "blank channel")));
  }
  PlaneLabel label = label_plane(layout_, {interval, mfs_channel}, ImageRole::moment0, {});
  label.weight = common ? 1 : 0;
  sink(as_role(label, ImageRole::moment0, common), maps.integral);
  sink(as_role(label, ImageRole::moment1, common), maps.velocity);
  sink(as_role(label, ImageRole::moment2, common), maps.dispersion);
  sink(as_role(label, ImageRole::peak, common), maps.peak);
  if (std::ranges::none_of(maps.integral.pixels, [](float pixel) { return pixel > 0; }))
    context.warning("no emission stands out from the noise, so the moments are empty");
}

void CubeFinisher::finish(const PlaneSink& sink, const RunContext& context) const {
  std::map<int, Labels> intervals;
  for (const auto& [id, label] : held_.planes()) intervals[id.interval].push_back(&label);
  for (const auto& [interval, planes] : intervals) finish_interval(planes, sink, context);
}

}  // namespace uvsplat
