#pragma once

#include <span>

#include "jobs/mri/convex_cell.hpp"

namespace uvsplat::mri {

// Both take distinct points, of which the first `axes` coordinates count, and throw InputError if
// Qhull fails.

std::vector<HalfSpace> convex_hull(std::span<const Vector> points, std::size_t axes);

/// For each point, those that share an edge of the Delaunay triangulation with it.
std::vector<std::vector<int>> delaunay_neighbours(std::span<const Vector> points, std::size_t axes);

}  // namespace uvsplat::mri
