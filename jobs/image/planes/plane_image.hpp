#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "engine/core/host_image.hpp"
#include "jobs/image/planes/plane_layout.hpp"

namespace uvsplat {

enum class ImageRole {
  psf,
  dirty,
  model,
  residual,
  image,
  alpha,
  beam,
  image_pb,
  model_pb,
  residual_pb,
  model_fpb,  ///< What the facets' gains and beams turn into the model.
  alpha_error,
  moment_mask,
  moment0,
  moment1,
  moment2,
  peak,
  pol_intensity,
  pol_angle,
  pol_fraction
};

/// Whether it comes from several Stokes parameters.
constexpr bool is_polarised(ImageRole role) {
  return role >= ImageRole::pol_intensity;
}

/// Whether it is a map of all the channels of a line.
constexpr bool is_moment(ImageRole role) {
  return role >= ImageRole::moment0 && role <= ImageRole::peak;
}

constexpr bool is_model(ImageRole role) {
  return role == ImageRole::model || role == ImageRole::model_pb || role == ImageRole::model_fpb;
}

/// Whether a run has one, and not one for each product.
constexpr bool is_shared(ImageRole role) {
  return role == ImageRole::psf || role >= ImageRole::moment_mask;
}

/// As in file names.
constexpr std::string_view name_of(ImageRole role) {
  constexpr auto names = std::to_array<std::string_view>(
      {"psf",       "dirty",       "model",         "residual",  "image",
       "alpha",     "beam",        "image-pb",      "model-pb",  "residual-pb",
       "model-fpb", "alpha-error", "moment-mask",   "moment0",   "moment1",
       "moment2",   "peak",        "pol-intensity", "pol-angle", "pol-fraction"});
  return names.at(static_cast<std::size_t>(role));
}

/// All about an image but its pixels. A PSF serves every product, and has the id of the first.
struct PlaneLabel {
  PlaneId id;
  ImageRole role = ImageRole::image;
  Observation observation;
  std::optional<Beam> beam;
  double weight = 0;  ///< The sum of the imaging weights. A blank plane has none, and NaN pixels.
  GriddedBand gridded;
  ChannelEdges band;  ///< Of its selected channels.
};

/// The label of an image of those samples, but for its beam and weight.
inline PlaneLabel label_plane(const PlaneLayout& layout, PlaneId id, ImageRole role,
                              const GriddedBand& gridded) {
  return {.id = id,
          .role = role,
          .observation = layout.observation_of(id.interval, id.channel, gridded),
          .gridded = gridded,
          .band = layout.edges_of(id.channel)};
}

/// Takes each finished image, whose pixels are only lent.
using PlaneSink = std::function<void(const PlaneLabel&, const HostImage&)>;

}  // namespace uvsplat
