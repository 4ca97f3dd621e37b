#pragma once

#include <filesystem>

#include "viewer/project/work.hpp"

namespace uvsplat::viewer {

inline constexpr std::string_view project_extension = ".uvsplat";

/// The file appears whole or not at all. It names the data and other inputs, and holds the rest.
void write_project(const std::filesystem::path& path, Project project);

/// Throws InputError if it is damaged or of a later version, or if its data are neither where they
/// were nor in the same place beside it.
Project read_project(const std::filesystem::path& path);

}  // namespace uvsplat::viewer
