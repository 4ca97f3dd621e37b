#pragma once

#include <filesystem>
#include <map>
#include <utility>
#include <vector>

#include "engine/formats/fits/fits_planes.hpp"
#include "jobs/image/planes/plane_image.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// The PSFs and dirty images of earlier runs, which take the place of a run's own.
class ReusedImages {
 public:
  /// Throws InputError unless each is there, with this run's planes and pixels.
  ReusedImages(const ImagingOptions& options, const PlaneLayout& layout,
               const ImageGeometry& geometry);

  bool has(ImageRole role) const { return role == ImageRole::psf ? has_psfs_ : has_dirty_; }
  HostImage read(PlaneId id, ImageRole role) const;

 private:
  struct Source {
    std::filesystem::path path;
    FitsPlane plane;
  };

  ImageGeometry geometry_;
  bool has_psfs_;
  bool has_dirty_;
  std::map<std::pair<PlaneId, ImageRole>, Source> sources_;
};

struct ReusedFile {
  PlaneId id;
  ImageRole role = ImageRole::psf;
  std::filesystem::path path;
};

/// For each plane that is reused.
std::vector<ReusedFile> reused_files(const ImagingOptions& options);

}  // namespace uvsplat
