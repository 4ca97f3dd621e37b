#pragma once

#include <filesystem>
#include <set>
#include <vector>

#include "jobs/image/planes/plane_image.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// Whether a run with Taylor terms has such an image for each.
bool has_terms(ImageRole role);

/// NAME[-t0000][-d0000][-0000|-MFS][-Q][-tt0]-dirty.fits and the like.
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
  std::filesystem::path source_list(int interval, std::string_view kind = {}) const;
  const std::string& prefix() const { return prefix_; }
  /// What follows the prefix in one of those names.
  std::string suffix_of(const std::filesystem::path& path) const;
  /// The images whose names differ from this plane's only in their numbers, terms and roles, such
  /// as "NAME-#-Q". A run replaces a series whole.
  std::string series(PlaneId id) const;
  /// The series that its files depend on: its own, and those of the first product, which sets the
  /// weights and the PSF of all.
  std::set<std::string> depends_on(PlaneId id) const;
  bool in_cube(PlaneId id) const { return cube_ && id.channel != mfs_channel && !id.cell; }
  /// The channel that stands for the whole band.
  int whole_band() const { return options_.channels_out > 1 ? mfs_channel : 0; }

 private:
  std::string interval_prefix(int interval) const;

  std::string prefix_;
  PlaneOptions options_;
  std::vector<Product> products_;
  bool cube_;
  bool as_wsclean_;
};

}  // namespace uvsplat
