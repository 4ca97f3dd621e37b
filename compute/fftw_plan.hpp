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

/// Whether FFTW's untimed plans for this length are fast.
bool is_fftw_length(int length);

}  // namespace uvsplat::cpu
