#pragma once

#include "jobs/mri/reconstruction.hpp"
#include "viewer/live/plane_names.hpp"

namespace uvsplat::live {

/// MRI samples, and the image that they gave.
struct Scan {
  mri::KSpace kspace;
  mri::Reconstruction made;

  /// By coil, and then along z.
  PlaneList planes() const;
  /// A plane's magnitudes.
  HostImage slice(PlaneId plane) const;
};

/// Reads and reconstructs. To the rest of the viewer, the result is a plain image.
std::shared_ptr<OpenData> open_scan(const mri::MriOptions& options, const RunContext& context);

}  // namespace uvsplat::live
