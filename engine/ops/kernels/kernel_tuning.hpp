#pragma once

#include "engine/ops/kernels/kernel.hpp"

namespace uvsplat {

/// A kernel, and how well it does along one axis at the worst place in the image.
struct TunedKernel {
  Kernel kernel;
  double rms_error = 0;   ///< Over a sample's place within its cell.
  double max_error = 0;   ///< At the worst such place.
  double noise_gain = 1;  ///< How much the taper correction magnifies rounding errors.
};

/// The kernel of this shape and support with the least error on a grid `padding` times the image's
/// size. The error is infinite where the taper would vanish inside the image.
TunedKernel tune_kernel(int support, double padding, KernelShape shape = KernelShape::semicircle);

}  // namespace uvsplat
