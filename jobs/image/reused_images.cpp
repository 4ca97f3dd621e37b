#include "jobs/image/reused_images.hpp"

#include <cmath>
#include <string>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/formats/fits/sky_regrid.hpp"
#include "engine/formats/input_file.hpp"
#include "jobs/image/output_names.hpp"
#include "jobs/image/tangent_plane.hpp"

namespace uvsplat {
namespace {

void check_same_pixels(const FitsPlanes& file, const UprightGrid& grid) {
  constexpr double max_misfit_pixels = 0.01;
  const ImageGeometry& own = file.geometry;
  if (file.sky && own.width == grid.geometry.width && own.height == grid.geometry.height &&
      misfit_pixels(file.sky->in_frame_of(grid.centre), grid) <= max_misfit_pixels)
    return;
  reject_input(file.path, fmt::format("has {} x {} pixels of {}, which are not this image's; give "
                                      "the size, scale and shift of the earlier run",
                                      own.width, own.height, format_angle(own.scale_rad)));
}

}  // namespace

std::vector<ReusedFile> reused_files(const ImagingOptions& options) {
  std::vector<ReusedFile> files;
  for (const auto& [role, prefix] :
       {std::pair(ImageRole::psf, options.reuse_psf), {ImageRole::dirty, options.reuse_dirty}}) {
    if (prefix.empty()) continue;
    ImagingOptions earlier = options;
    earlier.name = prefix;
    const OutputNames names(earlier);
    for (const PlaneId id : names.planes()) {
      const bool is_mean = id.channel == mfs_channel && options.planes.channels_out > 1;
      if (!is_mean && (role == ImageRole::dirty || id.product == 0))
        files.push_back({id, role, names.image(id, role)});
    }
  }
  return files;
}

ReusedImages::ReusedImages(const ImagingOptions& options, const PlaneLayout& layout,
                           const ImageGeometry& geometry)
    : geometry_(geometry),
      has_psfs_(!options.reuse_psf.empty()),
      has_dirty_(!options.reuse_dirty.empty()) {
  const SkyDirection& centre = layout.observation().phase_centre;
  const TangentOffset offset = tangent_offset(options.data, centre);
  const UprightGrid grid{
      geometry, centre, {offset.reference_x(geometry), offset.reference_y(geometry)}};
  std::map<std::filesystem::path, FitsPlanes> files;
  for (const auto& [id, role, path] : reused_files(options)) {
    if (!files.contains(path))
      check_same_pixels(files.emplace(path, read_fits_planes(path)).first->second, grid);
    std::vector<FitsPlane> planes = files.at(path).planes;
    const Product product = options.data.selection.products[id.product];
    if (role == ImageRole::dirty)
      std::erase_if(planes, [&](const FitsPlane& plane) { return plane.product != product; });
    const bool in_cube = OutputNames(options).in_cube(id);
    if (std::ssize(planes) != (in_cube ? options.planes.channels_out : 1)) {
      reject_input(
          path,
          fmt::format(
              "has {} planes of {}; give the --pol, --channels-out and --cube of the earlier run",
              planes.size(), name_of(product)));
    }
    const FitsPlane& plane = planes[in_cube ? id.channel : 0];
    const ChannelEdges band = layout.edges_of(id.channel);
    if (plane.frequency_hz &&
        std::abs(*plane.frequency_hz - band.middle_hz()) > 0.51 * band.width_hz()) {
      reject_input(
          path,
          fmt::format("is at {}, where this run has {} to {}; give the channels of the earlier run",
                      format_frequency(*plane.frequency_hz), format_frequency(band.low_hz),
                      format_frequency(band.high_hz)));
    }
    sources_[{id, role}] = {path, plane};
  }
}

HostImage ReusedImages::read(PlaneId id, ImageRole role) const {
  if (role == ImageRole::psf) id.product = 0;
  const auto& [path, plane] = sources_.at({id, role});
  HostImage image = FitsPlaneReader(path).read(plane);
  if (image.pixels.size() != geometry_.pixels())
    reject_input(path, "changed while it was read; run again");
  image.geometry = geometry_;
  zero_beyond_horizon(image);
  constexpr float tolerance = 0.05F;
  if (role == ImageRole::psf &&
      std::abs(image.at(geometry_.centre_x(), geometry_.centre_y()) - 1) > tolerance)
    reject_input(path, "is not 1 at its centre, as a PSF is; leave out --reuse-psf");
  return image;
}

}  // namespace uvsplat
