#include "jobs/predict/model_images.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/field_centres.hpp"
#include "engine/formats/fits/fits_flux.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"
#include "jobs/predict/model_checks.hpp"

namespace uvsplat {
namespace {

constexpr int unused_side = 32;

}  // namespace

ModelImages::ModelImages(const ModelPlanes& model, ApparentModels& apparent,
                         const Field& first_field, const PredictOptions& options,
                         const RunContext& context)
    : model_(model), apparent_(apparent), options_(options), context_(context) {
  const SkyDirection phase_centre = first_field.direction.value_or(SkyDirection());
  for (const FitsPlanes& file : model.files) {
    check_finished(file);
    maps_.push_back(model_map(file, phase_centre));
  }
  choose_centre(phase_centre);
  if (!options.shift && !first_field.body) announce_centre(phase_centre);
  for (const ModelPlane& plane : model.planes) survey(plane);
}

void ModelImages::choose_centre(const SkyDirection& phase_centre) {
  const FitsPlanes& first = model_.files.front();
  const UprightGrid grid{first.geometry, maps_.front().reference()};
  // A pixel's error turns a phase by up to π times as much.
  const double tolerance_pixels = options_.epsilon / 10;
  for (std::size_t i = 0; i < maps_.size() && !has_points_; ++i) {
    const ImageGeometry& own = model_.files[i].geometry;
    has_points_ = own.width != grid.geometry.width || own.height != grid.geometry.height ||
                  misfit_pixels(maps_[i], grid) > tolerance_pixels;
  }
  constexpr double finest_scale_rad = 1e-30;
  geometry_ =
      has_points_ ? ImageGeometry{unused_side, unused_side, finest_scale_rad} : grid.geometry;
  view_ = {.phase_centre = has_points_ ? middle_of(maps_.front(), first.geometry) : grid.centre,
           .start_time_s = first.start_time_s,
           .body = first.body};
  if (!options_.shift) return;

  SkyDirection stated = phase_centre;
  std::tie(stated.ra_rad, stated.dec_rad) =
      std::tie(options_.shift->ra_rad, options_.shift->dec_rad);
  const double distance_rad = separation_rad(view_.phase_centre, stated);
  if (distance_rad <= header_rounding_rad) {
    view_.phase_centre = stated;
  } else if (std::min(distance_rad, separation_rad(grid.centre, stated)) >
             2 * first.geometry.scale_rad) {
    reject_input(first.path, fmt::format("is centred {} from --shift; leave --shift out, since the "
                                         "header says where the model is",
                                         format_angle(distance_rad)));
  }
}

void ModelImages::announce_centre(const SkyDirection& phase_centre) const {
  const FitsPlanes& first = model_.files.front();
  const double distance_rad = separation_rad(view_.phase_centre, phase_centre);
  if (distance_rad <= std::max(2 * first.geometry.scale_rad, header_rounding_rad)) return;
  const std::string text = fmt::format("{} is centred {} from the phase centre",
                                       first.path.string(), format_angle(distance_rad));
  const Bounds image{{0, 0}, {1.0 * first.geometry.width, 1.0 * first.geometry.height}};
  if (image.contains(maps_.front().pixel_at(phase_centre).value_or(Point{-1, -1}))) {
    context_.notice(text);
  } else {
    context_.warning(text + ", and does not cover it; it is predicted where it lies");
  }
}

void ModelImages::survey(const ModelPlane& plane) {
  context_.check_stop();
  if (!has_points_) {
    is_empty_.push_back(std::ranges::all_of(read(plane).pixels, [](float x) { return x == 0; }));
    return;
  }
  double count = 0;
  for_each_point(plane, [&](const SkyPoint& point) {
    const auto [l, m, n] = point.place;
    reach_ = {std::max(reach_.x, n > 0 ? std::abs(l) : 1), std::max(reach_.y, std::abs(m))};
    ++count;
  });
  is_empty_.push_back(count == 0);
  max_points_ = std::max(max_points_, count);
}

std::optional<Rephasing> ModelImages::rephasing_of(const Field& field) const {
  std::optional<Rephasing> rephasing = rephasing_to(field, view_);
  if (rephasing || field.body || !field.direction) return rephasing;
  // That takes centres some microarcseconds apart as one, but a model may be shifted by so little.
  const SkyDirection own = in_frame_of(*field.direction, view_.phase_centre);
  if (options_.shift || has_points_ ||
      separation_rad(own, view_.phase_centre) > header_rounding_rad) {
    rephasing.emplace(own, view_.phase_centre);
  }
  return rephasing;
}

void ModelImages::fit(const SampleExtent& samples, double term_cost) {
  spreader_ = PointSpreader::plan(reach_.x, reach_.y, samples, options_.epsilon);
  const double terms = term_cost * max_points_ * static_cast<double>(samples.count);
  constexpr double terms_per_pixel = 16;
  constexpr double max_terms = 3e11;
  // A grid of more pixels takes tens of gigabytes, so only a sum that is refused gives way to it.
  constexpr double many_pixels = 1 << 30;
  const double pixels = spreader_ ? static_cast<double>(spreader_->geometry().pixels()) : 0;
  if (spreader_ && terms > (pixels > many_pixels ? max_terms : terms_per_pixel * pixels)) {
    geometry_ = spreader_->geometry();
    context_.notice(fmt::format("Resampling the model on {} x {} pixels of {}", geometry_.width,
                                geometry_.height, format_angle(geometry_.scale_rad)));
    return;
  }
  if (terms > max_terms && !options_.force) {
    throw UsageError(fmt::format(
        "no grid holds this model at the data's resolution, and summing its {:.0f} pixels for {} "
        "samples would take very long; regrid it to RA---SIN and DEC--SIN, or add --force",
        max_points_, samples.count));
  }
  spreader_.reset();
  geometry_.scale_rad = 1 / std::max(4 * samples.max_uv, 1e6);
  context_.notice(fmt::format("Summing the model's {:.0f} pixels directly", max_points_));
}

HostImage ModelImages::read_file(const ModelPlane& plane) {
  const std::filesystem::path& path = model_.files[plane.file].path;
  if (!reader_ || reader_->path() != path) reader_.emplace(path);
  HostImage image = read_fluxes(*reader_, plane.plane);
  apparent_.correct(plane, image);
  return image;
}

void ModelImages::for_each_point(const ModelPlane& plane,
                                 const std::function<void(const SkyPoint&)>& visit) {
  const HostImage image = read_file(plane);
  for (int y = 0; y < image.geometry.height; ++y) {
    context_.check_stop();
    for (int x = 0; x < image.geometry.width; ++x) {
      if (image.at(x, y) == 0) continue;
      if (const auto direction = maps_[plane.file].direction_at({1.0 * x, 1.0 * y}))
        visit({cosines_of(*direction, view_.phase_centre), image.at(x, y)});
    }
  }
}

HostImage ModelImages::read(const ModelPlane& plane) {
  if (!spreader_) {
    HostImage image = read_file(plane);
    image.geometry = geometry_;
    zero_beyond_horizon(image);
    return image;
  }
  HostImage image(geometry_);
  const PointSpreader& spreader = *spreader_;
  for_each_point(plane, [&](const SkyPoint& point) {
    // The survey bounded them, unless the file has been replaced since.
    if (std::abs(point.place.l) > reach_.x || std::abs(point.place.m) > reach_.y)
      reject_input(model_.files[plane.file].path, "changed while it was read; predict again");
    spreader.add(point, image);
  });
  return image;
}

std::vector<SkyPoint> ModelImages::points(const ModelPlane& plane) {
  std::vector<SkyPoint> all;
  for_each_point(plane, [&](const SkyPoint& point) { all.push_back(point); });
  return all;
}

}  // namespace uvsplat
