#pragma once

#include <span>
#include <vector>

#include "compute/cpu/pixel_kernels.hpp"

namespace uvsplat::cpu {

/// The PSF at every pixel of a list, when it is centred on one of them. Gathering that misses the
/// cache all over the PSF, and CLEAN comes back to a pixel many times, so responses are kept.
class ListResponses {
 public:
  /// It keeps the first responses that fit in `room`. All three must outlive it.
  ListResponses(const PixelList& list, const HostImage& psf, std::span<float> room);

  /// Valid until the next call. Vector code may read past its end.
  const float* of(int entry);

 private:
  /// Up to four listed pixels that lie side by side.
  struct Piece {
    int x;
    int y;
    int first_entry;
    int entries;
  };

  void gather(std::span<const Piece> pieces, int shift_x, int shift_y, float* response) const;

  const PixelList& list_;
  const HostImage& psf_;
  std::span<float> room_;
  std::vector<Piece> pieces_;
  std::vector<const float*> kept_;
  BulkVector<float> spare_;
};

}  // namespace uvsplat::cpu
