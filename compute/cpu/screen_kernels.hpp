#pragma once

#include <complex>

namespace uvsplat::cpu {

/// Half a row of a w-screen with its taper correction, by distance from the image's centre.
template <class Real>
struct ScreenRow {
  double w = 0;
  double n_centre = 0;
  double scale_rad = 0;
  int y = 0;  ///< From the centre.
  int count = 0;
  const Real* correction = nullptr;  ///< Zero off the sky.
};

/// Vector code for the best instructions that this processor has. Arrays are read and written in
/// whole vectors, up to screen_padding elements past their counts, except for `pixels`.
template <class Real>
struct ScreenKernels {
  /// Writes the screen's real and imaginary parts for x from −(count − 1) to count − 1 about each
  /// pointer, which needs padding on both sides.
  void (*make_screen)(const ScreenRow<Real>& row, Real* real, Real* imag);
  /// pixels += Re(values · screen)
  void (*add_screened)(const std::complex<Real>* values, const Real* real, const Real* imag,
                       int count, Real* pixels);
  /// Copies consecutive, aligned lines to places `pitch` cells apart, without first fetching those.
  void (*scatter_lines)(const std::complex<Real>* source, int lines, std::complex<Real>* target,
                        std::size_t pitch);
};

inline constexpr int screen_padding = 32;
inline constexpr int line_cells = 8;

template <class Real>
const ScreenKernels<Real>& screen_kernels();

}  // namespace uvsplat::cpu
