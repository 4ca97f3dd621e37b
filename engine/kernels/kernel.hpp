#pragma once

#include <array>

namespace uvsplat {

/// The exponential of a semicircle (Barnett, Magland and af Klinteberg 2019), `support` cells wide.
struct Kernel {
  int support = 1;
  double beta = 0;

  double operator()(double cells) const;
  /// A sample at g touches the cells from ⌊start(g)⌋ on.
  double start(double position) const { return position - 0.5 * support + 1; }
  /// The weight of the cell that lies `cell` past some origin, when start() lies `offset` past it.
  double tap(int cell, double offset) const { return (*this)(cell - offset - 0.5 * support + 1); }
};

/// A kernel's Fourier transform, which gridding multiplies the image by.
class Taper {
 public:
  explicit Taper(const Kernel& kernel);
  double operator()(double cycles_per_cell) const;

 private:
  static constexpr int nodes = 32;
  std::array<double, nodes> position_{};
  std::array<double, nodes> weight_{};
};

/// A kernel, and how well it does along one axis at the worst place in the image.
struct TunedKernel {
  Kernel kernel;
  double rms_error = 0;   ///< Over a sample's place within its cell.
  double max_error = 0;   ///< At the worst such place.
  double noise_gain = 1;  ///< How much the taper correction magnifies rounding errors.
};

/// The kernel of this support with the least error on a grid `padding` times the image's size.
TunedKernel tune_kernel(int support, double padding);

}  // namespace uvsplat
