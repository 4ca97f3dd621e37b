#pragma once

#include <filesystem>
#include <string>

#include "engine/core/host_image.hpp"

namespace uvsplat {

/// Writes other pixels, in the order that FitsPlaneReader gives, under the header of a file of one
/// plane. The header gets this beam and a line of history. The output appears whole or not at all.
void rewrite_fits_image(const std::filesystem::path& original, const std::filesystem::path& output,
                        const HostImage& image, const Beam& beam, const std::string& history);

}  // namespace uvsplat
