#pragma once

#include <bit>
#include <concepts>

namespace uvsplat {

/// Converts between this processor's byte order and that one, in either direction.
template <std::endian Order, std::unsigned_integral Bits>
Bits in_byte_order(Bits bits) {
  if constexpr (Order == std::endian::native || sizeof bits == 1) {
    return bits;
  } else if constexpr (sizeof bits == 2) {
    return __builtin_bswap16(bits);
  } else if constexpr (sizeof bits == 4) {
    return __builtin_bswap32(bits);
  } else {
    return __builtin_bswap64(bits);
  }
}

auto big_endian(std::unsigned_integral auto bits) {
  return in_byte_order<std::endian::big>(bits);
}

auto little_endian(std::unsigned_integral auto bits) {
  return in_byte_order<std::endian::little>(bits);
}

}  // namespace uvsplat
