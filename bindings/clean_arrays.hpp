#pragma once

#include <span>

#include "engine/core/host_image.hpp"
#include "uvsplat/image.hpp"

namespace uvsplat {

struct CleanedArrays {
  HostImage model;
  HostImage residual;
  HostImage restored;
  Beam beam;  ///< With its widths in pixels.
  int components = 0;
  int major_cycles = 0;
  std::string stop_reason;
};

/// Cleans an image whose major cycles are convolutions with the PSF. That is at least as large as
/// the image, and both are divided by its central value. The mask may be empty. The options are
/// those of `uvsplat image` that concern cleaning.
CleanedArrays clean_arrays(HostImage dirty, HostImage psf, HostImage mask, const Options& options,
                           const Monitor& monitor);

}  // namespace uvsplat
