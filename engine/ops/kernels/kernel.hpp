#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace uvsplat {

/// With x from −1 to 1 across the kernel. Each is 1 at the centre, and is applied along u and v.
enum class KernelShape {
  semicircle,     ///< exp(β(√(1 − x²) − 1)), from Barnett, Magland and af Klinteberg (2019).
  kaiser_bessel,  ///< I₀(β√(1 − x²)) / I₀(β)
  spheroidal,     ///< The prolate spheroidal wave function of order zero and bandwidth β.
  gaussian,       ///< exp(−βx²)
  gaussian_jinc,  ///< exp(−βx²) · 2J₁(z)/z, where z reaches the first zero of J₁ at the edge.
  box,
};

struct KernelName {
  KernelShape shape;
  std::string_view name;
  std::string_view description;
};

std::span<const KernelName> kernel_names();
const KernelName& name_of(KernelShape shape);

/// A convolution function, `support` cells wide.
struct Kernel {
  int support = 1;
  double beta = 0;
  KernelShape shape = KernelShape::semicircle;
  /// Every shape but the semicircle is exp(−decay · x²) times this series in powers of 1 − x², from
  /// the constant up. No term is negative, so floats sum it well.
  std::vector<double> series;
  double decay = 0;

  double operator()(double cells) const;
  /// A sample at g touches the cells from ⌊start(g)⌋ on.
  double start(double position) const { return position - 0.5 * support + 1; }
  /// The weight of the cell that lies `cell` past some origin, when start() lies `offset` past it.
  double tap(int cell, double offset) const { return (*this)(cell - offset - 0.5 * support + 1); }
};

Kernel make_kernel(KernelShape shape, int support, double beta);

/// A kernel's Fourier transform, which gridding multiplies the image by.
class Taper {
 public:
  explicit Taper(const Kernel& kernel);
  double operator()(double cycles_per_cell) const;

 private:
  std::vector<double> position_;
  std::vector<double> weight_;
};

}  // namespace uvsplat
