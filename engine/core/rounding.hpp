#pragma once

#include <complex>

namespace uvsplat {

/// What rounding to a float takes from a number.
inline float rounding_remainder(double exact) {
  // When it vectorises, GCC 12 wrongly cancels a conversion to float against the one back.
  const volatile auto rounded = static_cast<float>(exact);
  return static_cast<float>(exact - rounded);
}

inline std::complex<float> rounding_remainder(std::complex<double> exact) {
  return {rounding_remainder(exact.real()), rounding_remainder(exact.imag())};
}

}  // namespace uvsplat
