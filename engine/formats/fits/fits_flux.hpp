#pragma once

#include "engine/formats/fits/fits_planes.hpp"

// Reading an image as a model of the sky.

namespace uvsplat {

/// Throws InputError unless BUNIT is a flux density for each pixel or for a solid angle, or absent.
void check_flux_unit(const FitsGrid& file);

/// Throws InputError if the axes leave the projection open, and it matters over this field.
void check_projection(const FitsGrid& file);

/// Throws InputError for the model of an interrupted run.
void check_finished(const FitsPlanes& file);

/// In janskys for each pixel. Blank pixels are zero.
HostImage read_fluxes(const FitsPlaneReader& file, const FitsPlane& plane);

}  // namespace uvsplat
