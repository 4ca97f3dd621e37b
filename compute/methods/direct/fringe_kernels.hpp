#pragma once

#include <array>

#include "compute/methods/direct/quadrant.hpp"

namespace uvsplat::direct {

inline constexpr int block_terms = 128;

/// Samples as vectors take them. Those from `count` on are zeros.
struct TermBlock {
  using Column = std::array<double, block_terms>;
  alignas(64) Column u{}, v{}, w{};  ///< In wavelengths.
  alignas(64) Column real{}, imag{};
  int count = 0;
};

/// Adds Re[value · exp(−2πi (ul + vm + w(n−1)))] of each term to each point's sums.
void add_to_points(const TermBlock& terms, const Patch& patch, Parities* sums);
/// Adds flux · exp(+2πi (ul + vm + w(n−1))) of each point to each term's value.
void add_to_terms(const Patch& patch, TermBlock& terms);

}  // namespace uvsplat::direct
