#pragma once

#include "engine/core/index_range.hpp"
#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::projection {

/// Convolution functions of one width and one pattern, for neighbouring planes of w. They are made,
/// kept and dropped together.
struct KernelSet {
  int pattern = 0;
  IndexRange planes;
  int width = 0;  ///< In cells.

  /// How many cells a quadrant's table spans.
  int half() const { return (width + 1) / 2; }
};

/// Each sample's kernel is the Fourier transform of taper × w-screen × pattern.
///
/// Plane p holds the kernel for a w that is p · step_w above centre_w. A sample as far below takes
/// the same kernel, conjugated and turned about its centre.
struct ProjectionPlan {
  /// Its kernel is the taper's. Its planes are those of w-stacking, or one at centre_w.
  ImagingPlan grid;
  double centre_w = 0;
  double step_w = 0;       ///< Zero where the kernels have no w-term.
  double cells_per_w = 0;  ///< How a kernel widens with the distance from centre_w.
  int slabs = 1;           ///< A sample in slab s reads plane s, and interpolates towards s + 1.
  int fixed_width = 0;     ///< If not zero, that of every kernel.
  int widest = 0;
  bool even = true;          ///< Whether one quadrant serves all four, as it does with no pattern.
  double max_set_bytes = 0;  ///< A set of one slab may be larger.
  double cache_bytes = 0;

  bool interpolates() const { return grid.lookup == KernelLookup::linear; }
  int planes_per_slab() const { return interpolates() && step_w > 0 ? 2 : 1; }
  int planes() const { return slabs + planes_per_slab() - 1; }
  /// How many planes a w lies from centre_w.
  double plane_place(double w) const;
  int slab_of(double w) const { return std::min(static_cast<int>(plane_place(w)), slabs - 1); }
  /// The width of a slab's kernels, for a pattern whose transform reaches so far.
  int width(int slab, double reach_wavelengths) const;

  /// The tables' sides along each axis: ahead of the centre, and unless they are even, behind it.
  int sides() const { return even ? 1 : 2; }
  double plane_bytes(int kernel_width) const;
  double bytes(const KernelSet& set) const { return set.planes.size() * plane_bytes(set.width); }

  /// The least that the cache must hold.
  double slab_bytes() const { return planes_per_slab() * plane_bytes(widest); }

  /// Where the taper ends, in cycles a cell. The image's first alias begins there.
  double band() const;
  /// The screens have this many points for each cycle a cell, so kernels repeat after so many
  /// cells.
  int period() const;
  /// The screens' points run from −reach to reach.
  int screen_reach() const { return static_cast<int>(band() * period()); }
  /// How many of them are distinct along an axis.
  int screen_side() const { return sides() * screen_reach() + 1; }
};

/// The plan's grid, with an extent that holds the widest kernels.
ImagingPlan widened(const ProjectionPlan& plan);

}  // namespace uvsplat::projection
