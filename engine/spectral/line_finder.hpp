#pragma once

#include <optional>
#include <vector>

#include "engine/spectral/coarse_cube.hpp"

namespace uvsplat {

/// The bands in which the images stand out from a polynomial of this order through the rest, in
/// emission or absorption, with a margin. Nothing if too few bins fit such a polynomial.
std::optional<std::vector<ChannelEdges>> find_lines(const BinImages& images, int order);

}  // namespace uvsplat
