#pragma once

#include <cstdint>
#include <initializer_list>

namespace uvsplat {

/// A number from 0 up to 1 that looks random, and is the same for the same keys on any machine.
inline double scrambled(std::initializer_list<std::int64_t> keys) {
  // The constants are SplitMix64's.
  std::uint64_t bits = 0;
  for (const std::int64_t key : keys) {
    bits += static_cast<std::uint64_t>(key) + 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    bits ^= bits >> 31;
  }
  return static_cast<double>(bits >> 11) * 0x1p-53;
}

}  // namespace uvsplat
