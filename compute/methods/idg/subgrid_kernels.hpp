#pragma once

#include "compute/methods/idg/pixel_tables.hpp"
#include "compute/methods/idg/subgridder.hpp"

namespace uvsplat::idg {

inline constexpr int max_cpu_side = 128;

/// The vector code for one subgrid. Its image for a sky is side² real parts and then as many
/// imaginary parts, in the tables' order, and the skies' images follow one another.
struct SubgridKernels {
  /// Sums the samples onto the images, through their screens and the taper.
  void (*sum)(const PixelTables&, const Batch&, const glsl::IdgSubgrid&,
              std::span<const MuellerElement> skies, float* images, float* scratch);
  /// The transpose of that.
  void (*predict)(const PixelTables&, Batch&, const glsl::IdgSubgrid&,
                  std::span<const MuellerElement> skies, const float* images, float* scratch);
  /// Takes an image to its cells, or the transpose, which is the same. `waves` is the cosines and
  /// then the sines of 2π (i + 1/2)(k + 1/2) / side, for i and k below side / 2.
  void (*transform)(int side, const float* waves, float* image, float* scratch);
};

/// For the best instructions that the processor has. Scratch has the size of one image.
const SubgridKernels& subgrid_kernels();

}  // namespace uvsplat::idg
