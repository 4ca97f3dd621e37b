#pragma once

#include <vector>

#include "engine/formats/fits/fits_image.hpp"
#include "jobs/image/planes/plane_image.hpp"
#include "jobs/options/imaging_options.hpp"

// The WSC* header cards, which pipelines read from WSClean's images.

namespace uvsplat {

/// Those that every image of a run has. It opens the first input.
std::vector<HeaderCard> wsclean_run_cards(const ImagingOptions& options);
/// Those that describe one image's samples.
std::vector<HeaderCard> wsclean_plane_cards(const PlaneLabel& label);

}  // namespace uvsplat
