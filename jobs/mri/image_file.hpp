#pragma once

#include "jobs/mri/reconstruction.hpp"

namespace uvsplat::mri {

/// Throws unless the name gives a format, and can be written without harm to the inputs.
void check_image_file(const std::filesystem::path& path, const KSpaceFiles& inputs);

/// Writes BART's pair, .npy or .png, whole or not at all.
void write_image_file(const std::filesystem::path& path, const Reconstruction& made);

}  // namespace uvsplat::mri
