#pragma once

#include "engine/core/units.hpp"

namespace uvsplat {

/// A complex number without the checks for infinities that keep std::complex from vectorising.
struct Phasor {
  double real = 0;
  double imag = 0;

  Phasor operator*(const Phasor& other) const {
    return {real * other.real - imag * other.imag, real * other.imag + imag * other.real};
  }
};

/// exp(2πi · turns), good to 2e-15 for |turns| below 2⁵¹. Unlike libm's, it vectorises.
inline Phasor phasor_of(double turns) {
  constexpr double rounder = 0x1.8p52;
  const double quarter = (turns - ((turns + rounder) - rounder)) * (pi / 2);
  const double squared = quarter * quarter;
  // Taylor series for a quarter of the angle, which is within π/4.
  double cosine = 1;
  double sine = 1;
#pragma GCC unroll 8
  for (int order = 16; order > 0; order -= 2) {
    cosine = 1 - cosine * squared * (1.0 / (order * (order - 1)));
    sine = 1 - sine * squared * (1.0 / (order * (order + 1)));
  }
  const Phasor root{cosine, sine * quarter};
  const Phasor half = root * root;
  return half * half;
}

}  // namespace uvsplat
