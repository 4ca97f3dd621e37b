#pragma once

#include "jobs/mri/kspace.hpp"

namespace uvsplat::mri {

/// Radii are in cycles across the field.
struct BursOptions {
  double sample_radius = 1.25;  ///< Rosenfeld's δk.
  double grid_radius = 3;       ///< His Δk.
  double cutoff = 0.02;         ///< Singular values below this share of the largest are dropped.
};

/// Block uniform resampling (Rosenfeld 1998). Around each point of cartesian_grid(), the samples
/// are sinc interpolations of the grid; a row of this small system's pseudo-inverse gives the
/// point's value. Returns [coil][point].
Values resample_by_blocks(const KSpace& kspace, const BursOptions& options,
                          const RunContext& context);

}  // namespace uvsplat::mri
