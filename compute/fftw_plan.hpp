#pragma once

#include <complex>
#include <memory>

namespace uvsplat::cpu {

/// A transform with the sign exp(−2πi jk/N), planned at once and without timing anything, so that
/// every run computes alike. Any thread may run it.
template <class Real>
class FftwPlan {
 public:
  explicit FftwPlan(int length);

  /// Both arrays begin at a multiple of 64 bytes, and `input` is left as it is.
  void operator()(const std::complex<Real>* input, std::complex<Real>* output) const;

 private:
  std::shared_ptr<void> plan_;
};

/// The transform of a real image in place, and the way back, which multiplies it by its number of
/// pixels. Each row of the image has width / 2 + 1 complex numbers, whose floats hold its pixels.
class RealPlaneTransform {
 public:
  /// It works on this array, which must outlive it.
  RealPlaneTransform(int width, int height, std::complex<float>* rows);

  void forward() const;
  void backward() const;

 private:
  std::shared_ptr<void> forward_;
  std::shared_ptr<void> backward_;
};

/// Whether FFTW's untimed plans for this length are fast.
bool is_fftw_length(int length);

}  // namespace uvsplat::cpu
