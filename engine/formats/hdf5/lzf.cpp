#include "engine/formats/hdf5/lzf.hpp"

#include <algorithm>

// Each item starts with a byte LLLDDDDD. With L = 0, D + 1 plain bytes follow. Otherwise it repeats
// L + 2 earlier bytes; if L = 7, the next byte adds to that. They start 256 D + 1 + the item's last
// byte back.

namespace uvsplat::hdf5 {

std::optional<std::string> unpack_lzf(std::string_view packed) {
  std::string plain;
  std::size_t at = 0;
  const auto next = [&]() -> std::size_t { return static_cast<unsigned char>(packed[at++]); };
  while (at < packed.size()) {
    const std::size_t control = next();
    const std::size_t low = control % 32;
    std::size_t length = control / 32;
    const std::size_t following = length == 0 ? low + 1 : length == 7 ? 2 : 1;
    if (following > packed.size() - at) return {};
    if (length == 0) {
      plain += packed.substr(at, following);
      at += following;
      continue;
    }
    length += 2 + (length == 7 ? next() : 0);
    const std::size_t distance = 256 * low + next() + 1;
    if (distance > plain.size()) return {};
    // A repeat may run on into its own output, which then has the period `distance`.
    for (const std::size_t start = plain.size() - distance; length > 0;) {
      const std::size_t count = std::min(length, plain.size() - start);
      plain.append(plain, start, count);
      length -= count;
    }
  }
  return plain;
}

}  // namespace uvsplat::hdf5
