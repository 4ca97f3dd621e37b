#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace uvsplat::cpu {

/// Fourier transforms of one length, with the sign exp(−2πi jk/n), one in each lane of a vector.
/// An *element* is a vector of real parts and then a vector of imaginary parts. The steps depend on
/// the length alone, so results repeat exactly.
class BatchFft {
 public:
  /// One pass of decimation in frequency, over blocks of radix × span elements.
  struct Pass {
    int radix = 0;
    int span = 0;
    std::vector<float> twiddles;  ///< [place in the span][output − 1][cosine, sine]
  };

  explicit BatchFft(int length);

  /// Whether it has no prime factor but 2, 3 and 5.
  static bool has_length(int length);

  int length() const { return static_cast<int>(places_.size()); }
  /// The element that holds input k, of any sign and size.
  int wrapped(int k) const {
    if (k < 0) k += length();
    return k >= 0 && k < length() ? k : (k % length() + length()) % length();
  }
  /// The element that holds output k. They are left out of order, since their readers move whole
  /// vectors anyway.
  int place(int k) const { return places_[wrapped(k)]; }
  /// Works in place, on aligned elements.
  void operator()(float* elements) const { transform_(passes_, elements); }

 private:
  std::vector<Pass> passes_;
  std::vector<std::int32_t> places_;
  void (*transform_)(const std::vector<Pass>&, float*);
};

/// How many floats a vector of this processor holds.
int batch_lanes();

}  // namespace uvsplat::cpu
