#include "engine/sky/simulator/noise.hpp"

#include <cmath>

#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

/// Output number `index` of SplitMix64 (Steele, Lea and Flood) from `state`.
std::uint64_t split_mix(std::uint64_t state, std::uint64_t index) {
  std::uint64_t bits = state + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

}  // namespace

std::complex<double> normal_pair(std::uint64_t seed, std::uint64_t index) {
  // Box and Muller's method, with 40 bits for the radius (tails to 7.5 σ) and 24 for the angle.
  const std::uint64_t bits = split_mix(split_mix(seed, 0), index);
  const double radius = std::sqrt(-2 * std::log((static_cast<double>(bits >> 24) + 0.5) * 0x1p-40));
  const auto direction = phasor<double>(static_cast<double>(bits & 0xffffff) * 0x1p-24);
  return {radius * direction.real(), radius * direction.imag()};
}

}  // namespace uvsplat
