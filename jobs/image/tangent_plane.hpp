#pragma once

#include "engine/samples/stages.hpp"
#include "engine/samples/tangent_offset.hpp"
#include "jobs/options/imaging_options.hpp"

// For --keep-tangent-plane, where the image lies off the phase centre that it is projected about.

namespace uvsplat {

/// Zero unless the options keep the tangent plane.
TangentOffset tangent_offset(const DataOptions& options, const SkyDirection& phase_centre);

/// Moves the phases to the new centre, and leaves the baselines as they are.
ChunkStage phase_only_stage(const Rephasing& rephasing);

/// Whether the options have no mask, or one plane of the image's size.
bool mask_fits_by_pixel(const ImagingOptions& options);
/// Reads the mask pixel for pixel, as WSClean does. Throws InputError unless it fits.
void take_mask_by_pixel(ImagingOptions& options);

}  // namespace uvsplat
