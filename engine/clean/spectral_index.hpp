#pragma once

#include <span>
#include <vector>

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// The inverse of the matrix whose element (i, j) is the mean of xⁱ⁺ʲ, at each pixel. A beam is
/// wider at the band's low end, so away from its axis those frequencies count for more.
class InverseMoments {
 public:
  /// `plain` holds without a beam, and where that is too faint to tell. `beam_moments` are the
  /// means from x¹ on, or none. Both must outlive it.
  InverseMoments(std::span<const double> plain, std::span<const HostImage> beam_moments);

  int terms() const { return terms_; }
  /// Calls visit(pixel, the matrix by rows) for each, on any thread.
  void for_each_pixel(std::size_t pixels,
                      const std::function<void(std::size_t, std::span<const double>)>& visit) const;

 private:
  std::span<const double> plain_;
  std::span<const HostImage> beam_moments_;
  int terms_;
};

/// Turns residuals with Taylor weights into the coefficients of a spectrum.
void to_coefficients(std::span<HostImage> residuals, const InverseMoments& inverse);

/// The intensity below which a spectral index means little: 5 times the rms of its residual.
double faintest_with_index(const HostImage& residual);

/// The ratio of the first two Taylor terms. It is NaN where the intensity's magnitude is not above
/// `faintest_jy`.
HostImage spectral_index(const HostImage& intensity, const HostImage& slope, double faintest_jy);

/// Its standard deviation, from the noise of the residual without Taylor weights.
HostImage spectral_index_error(const HostImage& intensity, HostImage index,
                               const InverseMoments& inverse, double noise_jy);

}  // namespace uvsplat
