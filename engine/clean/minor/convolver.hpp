#pragma once

#include <memory>
#include <vector>

#include "engine/clean/minor/primitives.hpp"

namespace uvsplat::minor {

/// Convolves images of one geometry by Fourier transform, padded so that nothing wraps round.
class Convolver {
 public:
  /// The PSFs must outlive it. Their spectra are kept only where they are small.
  Convolver(Primitives& primitives, std::vector<const Image*> psfs, const RunContext& context);

  /// Takes the spectrum of an image, as far out as `widest` passes anything.
  void load(const Image& image, const RadialFilter& widest = {});
  /// target = the loaded image, filtered. The target may be that image.
  void filter(const RadialFilter& filter, Image& target);
  /// target = a PSF, filtered. What was loaded stays.
  void filter_psf(int psf, const RadialFilter& filter, Image& target);
  /// target −= the loaded image convolved with a PSF.
  void subtract_through_psf(int psf, Image& target);

 private:
  CellBox cells_within(const RadialFilter& filter) const;
  /// Returns the slot that then holds these cells of the PSF's spectrum.
  int psf_spectrum(int psf, const CellBox& cells);
  void add_product(int first, int second, const RadialFilter& filter, Image& target);

  Primitives& primitives_;
  std::vector<const Image*> psfs_;
  const RunContext& context_;
  ImagingPlan plan_;
  std::unique_ptr<GridTransform> transform_;
  std::unique_ptr<Grid> grid_;
  std::vector<bool> kept_;  ///< For each PSF, whether its slot is filled; empty if they have none.
};

}  // namespace uvsplat::minor
