#include "engine/clean/blend.hpp"

#include "engine/core/parallel.hpp"

namespace uvsplat {

void blend(HostImage& target, const HostImage& source, double keep, double factor) {
  parallel_blocks(target.pixels.size(), 1 << 18, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const double value = keep * target.exact(i) + factor * source.exact(i);
      target.pixels[i] = static_cast<float>(value);
      if (!target.remainders.empty())
        target.remainders[i] = static_cast<float>(value - target.pixels[i]);
    }
  });
}

}  // namespace uvsplat
