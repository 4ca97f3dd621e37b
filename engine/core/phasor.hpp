#pragma once

#include <complex>
#include <cstdint>

namespace uvsplat {

/// A phase in units of 2⁻³² turn, so that integer overflow drops whole turns exactly.
inline std::uint32_t fixed_phase(double turns) {
  const double fraction = turns - static_cast<double>(static_cast<std::int64_t>(turns));
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(fraction * 0x1p32));
}

/// a · b, without the slow checks for infinities that std::complex makes.
inline std::complex<float> product(std::complex<float> a, std::complex<float> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// exp(2πi turns), good to float precision and several times faster than std::polar.
inline std::complex<float> phasor(double turns) {
  const std::uint32_t phase = fixed_phase(turns);
  const std::uint32_t half_turns = (phase + 0x40000000U) & 0x80000000U;
  const float x = static_cast<float>(static_cast<std::int32_t>(phase - half_turns)) *
                  (6.283185307179586F * 0x1p-32F);
  const float y = x * x;
  const float sign = 1 - static_cast<float>(half_turns >> 30);
  const float sine =
      x + x * y *
              (-1 / 6.0F +
               y * (1 / 120.0F + y * (-1 / 5040.0F + y * (1 / 362880.0F - y * (1 / 39916800.0F)))));
  const float cosine =
      1 + y * (-0.5F + y * (1 / 24.0F +
                            y * (-1 / 720.0F + y * (1 / 40320.0F + y * (-1 / 3628800.0F +
                                                                        y * (1 / 479001600.0F))))));
  return {sign * cosine, sign * sine};
}

}  // namespace uvsplat
