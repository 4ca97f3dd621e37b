#include "compute/search/search_grid.hpp"

#include <cmath>

#include "engine/core/units.hpp"

namespace uvsplat::search {
namespace {

constexpr double min_padding = 1.2;
constexpr double kernel_beta = 5.4;
constexpr int steps_per_cell = 256;

/// One, three or five times a power of two, which both FFTW and VkFFT are quick at.
int padded_side(int size) {
  for (int unit = 16;; unit *= 2) {
    for (const int factor : {4, 5, 6}) {
      if (factor * unit >= min_padding * size) return factor * unit;
    }
  }
}

}  // namespace

SearchGrid::SearchGrid(int size, double scale_rad)
    : size_(size),
      scale_rad_(scale_rad),
      side_(padded_side(size)),
      taps_(steps_per_cell),
      correction_(side_) {
  const Kernel kernel = make_kernel(KernelShape::semicircle, support, kernel_beta);
  // Gridded noise, aliases included, has the spectrum of the taps' autocorrelation.
  std::array<double, support> autocorrelation{};
  for (int step = 0; step < steps_per_cell; ++step) {
    for (int cell = 0; cell < support; ++cell) {
      taps_[step][cell] = static_cast<float>(kernel.tap(cell, (step + 0.5) / steps_per_cell));
      for (int lag = 0; lag <= cell; ++lag)
        autocorrelation[lag] += taps_[step][cell] * taps_[step][cell - lag] / steps_per_cell;
    }
  }
  for (int index = 0; index < side_; ++index) {
    if (std::abs(offset_of(index)) > size / 2) continue;
    double power = autocorrelation[0];
    for (int lag = 1; lag < support; ++lag)
      power += 2 * autocorrelation[lag] * std::cos(2 * pi * lag * index / side_);
    // The sign comes of a centred grid, and the 2 of gridding each point twice.
    correction_[index] = static_cast<float>((index % 2 == 0 ? 1 : -1) / std::sqrt(2 * power));
  }
}

Taps SearchGrid::taps(float place) const {
  const double start = place + side_ / 2.0 - support / 2.0 + 1;
  const auto first = static_cast<int>(start);
  return {first, taps_[static_cast<int>((start - first) * steps_per_cell)]};
}

}  // namespace uvsplat::search
