#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "api/output_checks.hpp"
#include "api/planes/plane_image.hpp"
#include "engine/core/run_context.hpp"
#include "engine/io/fits_cube_writer.hpp"

namespace uvsplat {

/// NAME[-t0000][-0000|-MFS][-Q][-tt0]-dirty.fits and the like.
class OutputNames {
 public:
  explicit OutputNames(const ImagingOptions& options);

  /// Every plane of a run, with the means of the channels and for the first term alone.
  std::vector<PlaneId> planes() const;
  /// The same for a plane's images and those of the other planes in its cube.
  std::filesystem::path image(PlaneId id, ImageRole role,
                              std::string_view extension = "fits") const;
  /// Where a model is kept between major cycles.
  std::filesystem::path checkpoint(PlaneId id) const;
  std::filesystem::path source_list(int interval) const;
  bool in_cube(PlaneId id) const { return cube_ && id.channel != mfs_channel; }
  /// The channel that stands for the whole band.
  int whole_band() const { return options_.channels_out > 1 ? mfs_channel : 0; }

 private:
  std::string interval_prefix(int interval) const;

  std::string prefix_;
  PlaneOptions options_;
  std::vector<Product> products_;
  bool cube_;
};

/// Where a run's images go.
struct Delivery {
  bool writes_files = true;
  /// Is lent each image too, unless it is empty.
  std::function<void(const PlaneLabel&, const HostImage&, const ImageHeader&)> take;
};

/// The files of one run.
class ImageOutputs {
 public:
  /// Checks every file that these options will make. They must outlive it.
  explicit ImageOutputs(const ImagingOptions& options, Delivery delivery = {},
                        const RunContext& context = {});

  const OutputNames& names() const { return names_; }
  const std::vector<std::filesystem::path>& planned() const { return planned_; }
  ImageHeader header_for(const PlaneLabel& label) const;
  /// Comes before a cube's first plane. It warns if the channels are uneven.
  void set_frequencies(const PlaneLayout& layout, const RunContext& context);
  /// Writes the FITS file if it is wanted, and a PNG if it is the run's last word on a product.
  void write(const PlaneLabel& label, const HostImage& image, const RunContext& context);

 private:
  std::vector<ImageRole> roles_of(PlaneId id) const;
  bool is_previewed(PlaneId id, ImageRole role) const;
  void write_fits(const PlaneLabel& label, const HostImage& image);
  void write_preview(const PlaneLabel& label, const HostImage& image) const;

  const ImagingOptions& options_;
  Delivery delivery_;
  OutputNames names_;
  std::vector<std::filesystem::path> planned_;
  std::vector<double> frequencies_hz_;
  std::map<std::filesystem::path, FitsCubeWriter> cubes_;
};

}  // namespace uvsplat
