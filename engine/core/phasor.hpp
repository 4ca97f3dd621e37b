#pragma once

#include <cmath>
#include <complex>

#include "engine/core/units.hpp"

namespace uvsplat {

/// What is left of `turns`, below 2⁵⁰, after the nearest whole number.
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
[[gnu::always_inline]] inline std::complex<Real> phasor(double turns) {
  // Taylor series, on the half of the circle where they converge quickly.
  const double half_turns = within_half_turn(2 * turns);
  const auto sign = static_cast<Real>(1 - 4 * std::abs(within_half_turn(turns - half_turns / 2)));
  const auto angle = static_cast<Real>(half_turns * pi);
  const Real squared = angle * angle;
  Real cosine = 1;
  Real sine = 1;
#pragma GCC unroll 10
  for (int order = sizeof(Real) == 4 ? 12 : 20; order > 0; order -= 2) {
    cosine = 1 - cosine * (squared * (Real{1} / static_cast<Real>(order * (order - 1))));
    sine = 1 - sine * (squared * (Real{1} / static_cast<Real>(order * (order + 1))));
  }
  return {sign * cosine, sign * sine * angle};
}

}  // namespace uvsplat
