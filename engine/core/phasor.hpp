#pragma once

#include <complex>

#include "engine/core/units.hpp"

namespace uvsplat {

/// What is left of `turns`, below 2⁵¹, after the nearest whole number.
inline double within_half_turn(double turns) {
  constexpr double rounder = 0x1.8p52;
  return turns - ((turns + rounder) - rounder);
}

/// a · b, without the checks for infinities that keep std::complex from vectorising.
template <class Real>
std::complex<Real> product(std::complex<Real> a, std::complex<Real> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// exp(2πi · turns), to a few units in Real's last place. Unlike the library's, it vectorises.
template <class Real = float>
std::complex<Real> phasor(double turns) {
  // Taylor series for half of the angle, which is within π/2.
  const auto half = static_cast<Real>(within_half_turn(turns) * pi);
  const Real squared = half * half;
  Real cosine = 1;
  Real sine = 1;
#pragma GCC unroll 10
  for (int order = sizeof(Real) == 4 ? 12 : 20; order > 0; order -= 2) {
    cosine = 1 - cosine * (squared * (Real{1} / static_cast<Real>(order * (order - 1))));
    sine = 1 - sine * (squared * (Real{1} / static_cast<Real>(order * (order + 1))));
  }
  sine *= half;
  return {(cosine - sine) * (cosine + sine), 2 * cosine * sine};
}

}  // namespace uvsplat
