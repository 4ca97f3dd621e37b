#include "compute/methods/projection/projection_plan.hpp"

#include <bit>
#include <cmath>

namespace uvsplat::projection {

double ProjectionPlan::plane_place(double w) const {
  if (step_w == 0) return 0;
  const double place = std::abs(w - centre_w) / step_w;
  return interpolates() ? place : std::round(place);
}

int ProjectionPlan::width(int slab, double reach_wavelengths) const {
  if (fixed_width > 0) return fixed_width;
  const double widening = cells_per_w * step_w * (slab + planes_per_slab() - 1) +
                          2 * reach_wavelengths * std::max(-grid.cells_per_u(), grid.cells_per_v());
  // The taper's sharp end rings for about one more cell. A tenth of a cell goes unnoticed.
  const double more = std::ceil(std::min(widening + std::min(widening, 1.0) - 0.1, 1e6));
  const int cells = grid.kernel.support + static_cast<int>(more);
  // Each width starts a new set, so there are only eight to an octave.
  const int granule =
      std::max(static_cast<int>(std::bit_floor(static_cast<unsigned>(cells))) / 8, 1);
  return (cells + granule - 1) / granule * granule;
}

double ProjectionPlan::plane_bytes(int kernel_width) const {
  const int half = KernelSet{.width = kernel_width}.half();
  return sizeof(Complex) * std::pow(sides() * half * (grid.oversampling + 1.0), 2);
}

double ProjectionPlan::band() const {
  return 1 - 0.5 / std::min(grid.padding(), max_padding);
}

int ProjectionPlan::period() const {
  const int least = std::max(widest + 2, 16);
  const auto octave = static_cast<int>(std::bit_floor(static_cast<unsigned>(least)));
  // Lengths that transform well, and keep FFTW's arrays aligned.
  for (const int quarters : {4, 5, 6}) {
    const int length = octave * quarters / 4;
    if (length >= least && length % 8 == 0) return length;
  }
  return 2 * octave;
}

ImagingPlan widened(const ProjectionPlan& plan) {
  ImagingPlan grid = plan.grid;
  const double cells = 0.5 * (plan.widest - grid.kernel.support);
  grid.extent.max_u -= cells / grid.cells_per_u();
  grid.extent.max_v += cells / grid.cells_per_v();
  return grid;
}

}  // namespace uvsplat::projection
