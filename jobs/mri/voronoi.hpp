#pragma once

#include "jobs/mri/kspace.hpp"

namespace uvsplat::mri {

/// The area or volume of each sample's Voronoi cell, in cycles across the field. Samples at one
/// place share its cell. Cells end half a cycle beyond the trajectory's convex hull, so that all of
/// a Cartesian grid's are 1.
std::vector<float> voronoi_weights(const Trajectory& trajectory, const RunContext& context);

}  // namespace uvsplat::mri
