#pragma once

#include <complex>
#include <cstdint>

namespace uvsplat {

/// Independent standard normal real and imaginary parts. Each draw depends on its seed and index
/// alone, so neither threads nor chunk sizes can change it.
std::complex<double> normal_pair(std::uint64_t seed, std::uint64_t index);

}  // namespace uvsplat
