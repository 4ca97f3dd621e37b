#pragma once

#include <filesystem>

#include "engine/formats/arrays/number_array.hpp"

namespace uvsplat {

// NAME.npy is NumPy's. Any other name is BART's pair: NAME.cfl, NAME.hdr or plain NAME.

bool names_npy(const std::filesystem::path& path);

/// The one or two files that the name stands for, with the numbers' file first.
std::vector<std::filesystem::path> files_of_array(const std::filesystem::path& path);

/// Throws InputError.
NumberArray read_array(const std::filesystem::path& path);

/// Writes both of BART's files, or neither. The first dimension is the fastest in `bytes`.
void write_cfl(const std::filesystem::path& path, const ArrayShape& dimensions,
               std::string_view bytes);

}  // namespace uvsplat
