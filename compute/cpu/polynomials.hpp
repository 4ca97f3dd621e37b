#pragma once

#include <vector>

#include "engine/ops/kernels/plan.hpp"

namespace uvsplat::cpu {

/// Several functions of a sample's place in its cell or slab, as polynomials in x = 2 · place − 1.
struct Polynomials {
  int degree = 0;
  int count = 0;
  std::vector<double> coefficients;  ///< For each function, from the highest power down.

  double coefficient(int function, int term) const {
    return coefficients[function * (degree + 1) + term];
  }
};

/// Beyond this degree a fit's error is small beside the kernel's own. It is odd, so that the even
/// and the odd terms pair up.
constexpr int kernel_degree(int support) {
  return std::max(support + 1, 5) | 1;
}

/// One for each tap.
Polynomials fit_kernel(const Kernel& kernel);
/// One for each touched plane.
Polynomials fit_plane_weights(const WPlanes& planes, double epsilon);
/// By how much summing their terms can magnify a rounding error. It grows fast with the phase that
/// turns across a slab, since the terms then nearly cancel.
double rounding_gain(const Polynomials& polynomials);

}  // namespace uvsplat::cpu
