#pragma once

#include <mutex>

#include "jobs/image/image_outputs.hpp"
#include "jobs/options/image_flags.hpp"
#include "uvsplat/image.hpp"

namespace uvsplat {

/// Neither casacore nor cfitsio may be used from two threads at once.
std::unique_lock<std::mutex> turn_at_files();

struct HeldPlane : ImagePlane {
  std::string file_header;  ///< With all four axes.
};

/// The images of a run, in memory.
struct HeldImages {
  std::vector<HeldPlane> planes;
  std::string report;

  /// Fills `planes`, and writes files too if the options name them.
  Delivery delivery(const ImagingOptions& options);
};

/// What keywords cannot say.
struct ImageRequest {
  std::vector<std::string> inputs;
  Options options;
  HostImage mask;            ///< Of CLEAN, if it has pixels. It sets the size if they do not.
  std::string gains_prefix;  ///< As in Delivery.

  /// `flags` gets the keywords.
  ImagingOptions parse(ImageFlags& flags) const;
};

HeldImages hold_images(const ImageRequest& request, const Monitor& monitor);

}  // namespace uvsplat
